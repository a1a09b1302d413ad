package perf

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestExplain(t *testing.T) {
	cycles, faults, switches := Event{nature: hardware, Mode: UserMode}, Event{Mode: UserMode}, Event{nature: inKernel}
	for _, test := range []struct {
		conditions Conditions
		event      Event
		errno      unix.Errno
		pid        int
		class      error
		words      string
	}{
		{Conditions{NoPMU: true}, cycles, unix.ENOENT, 0, ErrUnsupported, "no PMU"},
		{Conditions{NoPMU: true, Paranoid: 3}, cycles, unix.EACCES, 0, ErrUnsupported, "no PMU"},
		{Conditions{}, cycles, unix.ENOENT, 0, ErrUnsupported, "PMU does not count it"},
		{Conditions{Paranoid: 3}, cycles, unix.EACCES, 0, ErrNotPermitted, "paranoid=2"},
		{Conditions{Paranoid: 4}, faults, unix.EACCES, 0, ErrNotPermitted, "is 4, which forbids all"},
		{Conditions{Paranoid: 2}, switches, unix.EACCES, 0, ErrNotPermitted, "kernel mode"},
		{Conditions{Paranoid: 2, Seccomp: true}, switches, unix.EACCES, 0, ErrNotPermitted, "paranoid=1"},
		{Conditions{Paranoid: 2, Seccomp: true}, faults, unix.EPERM, 0, ErrNotPermitted, "seccomp"},
		{Conditions{Paranoid: 2}, faults, unix.EACCES, 7, ErrNotPermitted, "trace process 7"},
		{Conditions{Paranoid: 3, Privileged: true}, faults, unix.EACCES, 0, ErrNotPermitted, "SELinux"},
		{Conditions{}, faults, unix.ENOSYS, 0, ErrUnsupported, "CONFIG_PERF_EVENTS"},
		{Conditions{}, Event{nature: device, Mode: UserMode}, unix.EINVAL, 0, ErrUnsupported, "modifier"},
		{Conditions{}, faults, unix.EMFILE, 0, unix.EMFILE, "ulimit -n"},
		{Conditions{}, faults, unix.ESRCH, 7, unix.ESRCH, "7 is not running"},
	} {
		err := test.conditions.explain(test.event, test.errno, test.pid)
		if !errors.Is(err, test.class) || !strings.Contains(err.Error(), test.words) {
			t.Errorf("%v under %+v: got %q, want %v and %q", test.errno, test.conditions, err, test.class, test.words)
		}
	}
}
