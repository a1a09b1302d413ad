package perf

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

var procfs = os.DirFS("/proc")

// Conditions are what decides which events a process can count.
type Conditions struct {
	Paranoid   int  // kernel.perf_event_paranoid
	Privileged bool // has CAP_PERFMON or CAP_SYS_ADMIN, outside any user namespace
	Seccomp    bool // its system calls are filtered
	NoPMU      bool // sysfs shows that the processor's counters are absent
}

// ReadConditions returns the conditions of this process.
func ReadConditions() Conditions {
	const kernelDefault = 2
	c := Conditions{Paranoid: kernelDefault, NoPMU: len(host.pmus()) > 0 && len(host.cores()) == 0}
	if level, err := strconv.Atoi(procText("sys/kernel/perf_event_paranoid")); err == nil {
		c.Paranoid = level
	}
	status := procText("thread-self/status") // capabilities and filters are per thread
	c.Seccomp = statusField(status, "Seccomp") == "2"
	capabilities, _ := strconv.ParseUint(statusField(status, "CapEff"), 16, 64)
	users := procText("self/uid_map")
	c.Privileged = capabilities&(1<<unix.CAP_PERFMON|1<<unix.CAP_SYS_ADMIN) != 0 &&
		(users == "" || strings.HasSuffix(users, " 4294967295"))
	return c
}

// procText returns the text of a file below /proc, or "" if there is none.
func procText(name string) string {
	text, _ := readText(procfs, name)
	return text
}

func statusField(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// Explain turns an error from opening the event on a thread of process pid (0
// for this one) into an [*Error] with its cause and remedy. It passes nil on.
func (e Event) Explain(err error, pid int) error {
	if err == nil {
		return nil
	}
	if explained, ok := errors.AsType[*Error](err); ok {
		return explained.about(cmp.Or(explained.Event, e.Name))
	}
	return ReadConditions().explain(e, err, pid).about(e.Name)
}

func (c Conditions) explain(e Event, err error, pid int) *Error {
	errno, _ := errors.AsType[unix.Errno](err)
	switch {
	case errno == unix.EMFILE || errno == unix.ENFILE:
		return &Error{Err: errno, Reason: "each event takes a descriptor for each thread", Remedy: "count fewer events, or raise ulimit -n"}
	case errno == unix.ESRCH:
		return &Error{Err: errno, Reason: fmt.Sprintf("process %d is not running", pid)}
	case e.nature == hardware && c.NoPMU:
		return noPMU()
	case c.Seccomp && (errno == unix.EPERM || errno == unix.ENOSYS):
		return notPermitted("a seccomp filter blocks perf_event_open",
			"allow that call in the container's or service's profile; in Docker, --cap-add PERFMON does")
	case denied(err):
		return c.explainDenial(e, pid)
	case errno == unix.ENOSYS:
		return unsupported("this kernel has no perf events", "use one built with CONFIG_PERF_EVENTS, outside sandboxes such as gVisor")
	case errno == unix.EBUSY:
		return &Error{Err: errno, Reason: "another program has the PMU to itself", Remedy: "stop that profiler"}
	case errno == unix.ENOENT || errno == unix.ENODEV || errno == unix.EOPNOTSUPP || errno == unix.EINVAL:
		return explainRejection(e, errno)
	default:
		return &Error{Err: err}
	}
}

func (c Conditions) explainDenial(e Event, pid int) *Error {
	const grant = "run as root or with CAP_PERFMON"
	needed, what := 2, "all perf events"
	if e.Mode != UserMode && c.Paranoid <= needed {
		what = "counting in kernel mode, which this event needs"
	}
	if e.Mode != UserMode {
		needed = 1
	}
	switch {
	case !c.Privileged && c.Paranoid > needed:
		return notPermitted(fmt.Sprintf("kernel.perf_event_paranoid is %d, which forbids %s", c.Paranoid, what),
			fmt.Sprintf("%s, or run: sysctl kernel.perf_event_paranoid=%d", grant, needed))
	case !c.Privileged && pid != 0:
		return notPermitted(fmt.Sprintf("this user may not trace process %d", pid), "run as its owner, or "+grant)
	default:
		return notPermitted("the kernel refuses although kernel.perf_event_paranoid allows it",
			"look for a denial by SELinux, AppArmor or kernel lockdown in the system log")
	}
}

func explainRejection(e Event, errno unix.Errno) *Error {
	switch {
	case e.nature == hardware:
		return unsupported("this processor's PMU does not count it ("+errno.Error()+")", "choose one that sdectl list shows as available")
	case e.nature == device && e.Mode != AllModes:
		return unsupported("its PMU cannot tell user from kernel mode", "leave out the modifier")
	default:
		return unsupported("this kernel rejects it ("+errno.Error()+")", "choose one that sdectl list shows as available")
	}
}
