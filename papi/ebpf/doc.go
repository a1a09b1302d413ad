// Package ebpf adds the eBPF component to papi. Import it for that effect alone:
//
//	import _ "github.com/sdekit/sdekit/papi/ebpf"
//
// It supplies events of the scheduler, system calls and block I/O, such as
// ebpf:::off-cpu. It also lets perf's CPU time, page faults and hardware counters
// be counted in [papi.Goroutine] scope.
//
// It needs Linux 5.14 with BTF on amd64 or arm64, and CAP_BPF with CAP_PERFMON.
// Programs are loaded with the first event set that needs them, are shared by
// all, and are unloaded when the last is closed or the process ends.
package ebpf
