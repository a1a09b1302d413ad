package forkjoin

import (
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
)

const maxDescribedCores = 1 << 16

// A Topology is a list of cores, each under a last-level cache. Workers take
// the cores in order, starting again if they run out, and those under one cache
// are close. In the zero Topology all workers are close.
type Topology struct {
	cores []place
}

// A place is where a worker runs.
type place struct {
	cache  int // numbered from 0
	cpu    int
	pinned bool // false if the core is only described
}

// ParseTopology returns a topology that stands in for a machine's. The text
// gives the number of cores under each cache, as in "4,4". It decides who
// steals from whom, but workers run wherever Go puts them.
func ParseTopology(text string) (Topology, error) {
	var t Topology
	for cache, field := range strings.Split(text, ",") {
		cores, err := strconv.Atoi(field)
		if err != nil || cores < 1 {
			return Topology{}, fmt.Errorf("forkjoin: topology %q is not a list of cores per cache, such as 4,4", text)
		}
		if cores > maxDescribedCores-len(t.cores) {
			return Topology{}, fmt.Errorf("forkjoin: topology %q has more than %d cores", text, maxDescribedCores)
		}
		for range cores {
			t.cores = append(t.cores, place{cache: cache})
		}
	}
	return t, nil
}

// String returns the number of cores under each cache, as ParseTopology takes
// it, or "flat" for the zero Topology.
func (t Topology) String() string {
	if len(t.cores) == 0 {
		return "flat"
	}
	cores := map[int]int{}
	for _, p := range t.cores {
		cores[p.cache]++
	}
	fields := make([]string, len(cores))
	for cache, n := range cores {
		fields[cache] = strconv.Itoa(n)
	}
	return strings.Join(fields, ",")
}

func (t Topology) place(worker int) place {
	if len(t.cores) == 0 {
		return place{}
	}
	return t.cores[worker%len(t.cores)]
}

// readTopology finds the caches of cpus in a tree like /sys/devices/system/cpu.
func readTopology(sysfs fs.FS, cpus []int) (Topology, error) {
	var t Topology
	caches := map[string]int{}
	for _, cpu := range cpus {
		sharers, err := lastCacheSharers(sysfs, cpu)
		if err != nil {
			return Topology{}, fmt.Errorf("forkjoin: reading the caches of CPU %d: %w", cpu, err)
		}
		if _, seen := caches[sharers]; !seen {
			caches[sharers] = len(caches)
		}
		t.cores = append(t.cores, place{cache: caches[sharers], cpu: cpu, pinned: true})
	}
	return t, nil
}

// lastCacheSharers returns the list of CPUs under cpu's last-level cache, as
// text that identifies that cache. The kernel numbers a CPU's caches outwards.
func lastCacheSharers(sysfs fs.FS, cpu int) (string, error) {
	caches, err := fs.Glob(sysfs, fmt.Sprintf("cpu%d/cache/index?", cpu))
	if err != nil {
		return "", err
	}
	if len(caches) == 0 {
		return "", fs.ErrNotExist
	}
	sharers, err := fs.ReadFile(sysfs, path.Join(caches[len(caches)-1], "shared_cpu_list"))
	return string(sharers), err
}
