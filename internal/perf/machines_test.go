package perf

import (
	"io/fs"
	"strings"
	"testing/fstest"
)

// These trees are abridged reconstructions of /sys/bus/event_source/devices,
// not recordings. They follow the kernel's arch/x86/events,
// drivers/perf/arm_pmuv3.c and tools/perf/Documentation/intel-hybrid.txt. The
// kernel gives out most type numbers at boot, so those are arbitrary.

var intelHybrid = tree(`
	software/type                  1
	cpu_core/type                  4
	cpu_core/cpus                  0-15
	cpu_core/format/event          config:0-7
	cpu_core/format/umask          config:8-15
	cpu_core/format/ldlat          config1:0-15
	cpu_core/events/mem-loads      event=0xcd,umask=0x1,ldlat=3
	cpu_core/events/mem-loads-aux  event=0x03,umask=0x82
	cpu_atom/type                  8
	cpu_atom/cpus                  16-23
	cpu_atom/format/event          config:0-7
	cpu_atom/format/umask          config:8-15
	cpu_atom/format/ldlat          config1:0-15
	cpu_atom/events/mem-loads      event=0xd0,umask=0x5,ldlat=3
	power/type                     21
	power/cpumask                  0
	power/format/event             config:0-7
	power/events/energy-pkg        event=0x02
	power/events/energy-pkg.unit   Joules
	power/events/energy-pkg.scale  2.3283064365386962890625e-10
`)

var amd = tree(`
	software/type            1
	cpu/type                 4
	cpu/format/event         config:0-7,32-35
	cpu/format/umask         config:8-15
	cpu/format/edge          config:18
	cpu/format/inv           config:23
	cpu/format/cmask         config:24-31
	cpu/events/cpu-cycles    event=0x76
	cpu/events/cache-misses  event=0x64,umask=0x09
	msr/type                 12
	msr/format/event         config:0-63
	msr/events/tsc           event=0x00
`)

var armBigLittle = tree(`
	software/type                          1
	armv8_cortex_a53/type                  7
	armv8_cortex_a53/cpus                  0-3
	armv8_cortex_a53/format/event          config:0-15
	armv8_cortex_a53/format/long           config1:0
	armv8_cortex_a53/events/inst_retired   event=0x0008
	armv8_cortex_a72/type                  8
	armv8_cortex_a72/cpus                  4-5
	armv8_cortex_a72/format/event          config:0-15
	armv8_cortex_a72/format/long           config1:0
	armv8_cortex_a72/events/inst_retired   event=0x0008
`)

// invented has the rarer and the broken forms of the files.
var invented = tree(`
	odd/type           30
	odd/format/event   config:0-7
	odd/format/core    config2:4-7
	odd/format/filter  config3:0-63
	odd/events/busy    event=0x1,core=?
	untyped/cpus       0
`)

var tracing = fstest.MapFS{
	"available_events":                     {Data: []byte("sched:sched_switch\nsyscalls:sys_enter_getppid\n")},
	"events/sched/sched_switch/id":         {Data: []byte("316\n")},
	"events/syscalls/sys_enter_getppid/id": {Data: []byte("190\n")},
}

// tree makes a file from each line of a path and its content.
func tree(lines string) fs.FS {
	files := fstest.MapFS{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fields := strings.Fields(line)
		files[fields[0]] = &fstest.MapFile{Data: []byte(fields[1] + "\n")}
	}
	return files
}

// closedFS is a file system that the user may not read.
type closedFS struct{}

func (closedFS) Open(string) (fs.File, error) { return nil, fs.ErrPermission }
