//go:build linux && (amd64 || arm64)

package ebpf

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

// wantAllRefused checks that listing and opening tell the same story.
func wantAllRefused(t *testing.T, class error, phrases ...string) {
	t.Helper()
	for _, event := range papi.Events("ebpf:::*") {
		wantError(t, event.Err, class, append(phrases, event.Name)...)
	}
	wantRefusal(t, papi.Process, "ebpf:::off-cpu", class, phrases...)
	phrases = append(phrases, "papi.Thread")
	wantRefusal(t, papi.Goroutine, "perf::page-faults", class, phrases...)
	_, err := papi.WatchRegions([]string{"perf::task-clock"})
	wantError(t, err, class, phrases...)
}

func TestListedEventsOpen(t *testing.T) {
	open(t, papi.Process, "ebpf:::off-cpu")
	for _, event := range papi.Events("ebpf:::*") {
		check(t, event.Err)
		if event.Kind == papi.Distribution {
			event.Name += ":CNT"
		}
		check(t, measure(t, open(t, papi.Process, event.Name), func() {})[0].Err())
	}
}

func TestWithoutCapabilities(t *testing.T) {
	if missing(kernelTypes) {
		needEBPF(t)
	}
	perftest.Unprivileged(t, func(t *testing.T) {
		wantAllRefused(t, papi.ErrNotPermitted, "lacks CAP_BPF", "run as root")
		values, err := papi.Measure(papi.Process, func() {}, "ebpf:::off-cpu?")
		check(t, err)
		wantError(t, values[0].Err(), papi.ErrNotPermitted)
	})
}

func TestTwoCapabilitiesSuffice(t *testing.T) {
	needEBPF(t)
	const nobody = 65534
	attr := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}, AmbientCaps: []uintptr{unix.CAP_BPF, unix.CAP_PERFMON}}
	perftest.Rerun(t, attr, func(t *testing.T) {
		for scope, events := range everything {
			check(t, measure(t, open(t, scope, events), func() {})[0].Err())
		}
	})
}

func TestInUserNamespace(t *testing.T) {
	if !perftest.UnderRoot() {
		testenv.Missing(t, "only root may be sure of a user namespace")
	}
	root := []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	perftest.Rerun(t, &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: root}, func(t *testing.T) {
		wantAllRefused(t, papi.ErrNotPermitted, "user namespace")
	})
}

func TestUnderSeccomp(t *testing.T) {
	needEBPF(t)
	runtime.LockOSThread() // the thread and its filter end with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_BPF, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	check(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		t.Fatal(errno)
	}
	wantAllRefused(t, papi.ErrNotPermitted, "a seccomp filter blocks bpf; allow")
}

func TestWithoutBTF(t *testing.T) {
	needEBPF(t)
	perftest.Rerun(t, &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}, func(t *testing.T) {
		check(t, unix.Mount("none", "/sys/kernel/btf", "tmpfs", 0, ""))
		wantAllRefused(t, papi.ErrUnsupported, "no BTF", "CONFIG_DEBUG_INFO_BTF")
	})
}

func TestOldKernels(t *testing.T) {
	for _, release := range []string{"4.19.0-27-amd64", "5.13.19"} {
		wantError(t, checkRelease(release), papi.ErrUnsupported, release, "5.14")
	}
	for _, release := range []string{"5.14.0-427.el9.x86_64", "6.1.0"} {
		check(t, checkRelease(release))
	}
}
