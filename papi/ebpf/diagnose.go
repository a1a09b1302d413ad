//go:build linux && (amd64 || arm64)

package ebpf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/papi"
)

const kernelTypes = "/sys/kernel/btf/vmlinux"

// checkKernel says why the programs cannot be loaded, if they cannot. It tries an empty one.
func checkKernel() error {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return err
	}
	if err := checkRelease(unix.ByteSliceToString(system.Release[:])); err != nil {
		return err
	}
	if missing(kernelTypes) {
		return unsupported("the kernel does not describe its types (no BTF at "+kernelTypes+")",
			"mount /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF")
	}
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Type: ebpf.RawTracepoint, License: "Dual MIT/GPL",
		Instructions: asm.Instructions{asm.Mov.Imm(asm.R0, 0), asm.Return()},
	})
	if errors.Is(err, unix.EINVAL) {
		return unsupported("this kernel cannot trace with eBPF", "use one built with CONFIG_BPF_EVENTS")
	} else if err != nil {
		return explain(err)
	}
	return program.Close()
}

func checkRelease(release string) error {
	var major, minor int
	if _, err := fmt.Sscanf(release, "%d.%d", &major, &minor); err == nil && (major < 5 || major == 5 && minor < 14) {
		return unsupported("Linux "+release+" is too old", "use 5.14 or later")
	}
	return nil
}

// check says why a kernel that loads the programs does not count q, if it does not.
func (q quantity) check() error {
	if (q == readBytes || q == writtenBytes) && missing("/proc/self/io") && !missing("/proc/self/stat") {
		return unsupported("this kernel does not account I/O to tasks", "use one built with CONFIG_TASK_IO_ACCOUNTING")
	}
	return nil
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// explain finds the cause of a failure to load or attach. The library's own
// text blames RLIMIT_MEMLOCK for any EPERM, which no supported kernel applies.
func explain(err error) error {
	errno, _ := errors.AsType[unix.Errno](err)
	rejection, rejected := errors.AsType[*ebpf.VerifierError](err)
	switch {
	case errno == unix.EPERM, errno == unix.ENOSYS, errno == unix.EACCES && (!rejected || len(rejection.Log) == 0):
		return explainRefusal(errno)
	case errno == unix.EMFILE, errno == unix.ENFILE:
		return &papi.EventError{Err: errno, Reason: "each program and map takes a descriptor", Remedy: "raise ulimit -n"}
	case rejected, errors.Is(err, ebpf.ErrNotSupported):
		return unsupported("this kernel rejects the programs ("+err.Error()+")", "use a later one, with kernel lockdown off")
	default:
		return err
	}
}

func explainRefusal(errno unix.Errno) error {
	const grant = "run as root, or with CAP_BPF and CAP_PERFMON"
	const allow = "allow that call in the container's or service's profile"
	conditions := perf.ReadConditions()
	capable := hasCapability(unix.CAP_SYS_ADMIN) || hasCapability(unix.CAP_BPF) && hasCapability(unix.CAP_PERFMON)
	// The kernel itself would answer EINVAL to a command that does not exist.
	_, _, answer := unix.Syscall(unix.SYS_BPF, ^uintptr(0), 0, 0)
	filtered := conditions.Seccomp && answer != unix.EINVAL

	e := &papi.EventError{Err: papi.ErrNotPermitted}
	switch {
	case filtered && !capable:
		e.Reason, e.Remedy = "the process lacks CAP_BPF or CAP_PERFMON, and a seccomp filter blocks bpf", grant+", and "+allow
	case filtered:
		e.Reason, e.Remedy = "a seccomp filter blocks bpf", allow
	case errno == unix.ENOSYS:
		return unsupported("this kernel has no eBPF", "use one built with CONFIG_BPF_SYSCALL, outside sandboxes such as gVisor")
	case !capable:
		e.Reason, e.Remedy = "the process lacks CAP_BPF or CAP_PERFMON", grant
	case !conditions.Privileged:
		e.Reason, e.Remedy = "capabilities in a user namespace do not count for eBPF", grant+", outside it"
	default:
		e.Reason = "the kernel refuses although the process has CAP_BPF and CAP_PERFMON"
		e.Remedy = "look for a denial by SELinux, AppArmor or kernel lockdown in the system log"
	}
	return e
}

// explainOldProbe is for uprobes on kernels before 6.6.
func explainOldProbe(err error) error {
	switch {
	case missing("/sys/bus/event_source/devices/uprobe"):
		return unsupported("this kernel has no uprobes", "use one built with CONFIG_UPROBE_EVENTS")
	case errors.Is(err, fs.ErrPermission) && !hasCapability(unix.CAP_SYS_ADMIN):
		return &papi.EventError{Err: papi.ErrNotPermitted, Reason: "before Linux 6.6, uprobes need CAP_SYS_ADMIN", Remedy: "run as root"}
	default:
		return err
	}
}

func hasCapability(capability int) bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[capability/32].Effective&(1<<(capability%32)) != 0
}
