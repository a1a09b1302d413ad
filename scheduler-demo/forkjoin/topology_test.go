package forkjoin

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"
)

func TestParseTopology(t *testing.T) {
	topology := described(t, "2,1")
	var caches []int
	for worker := range 5 {
		caches = append(caches, topology.place(worker).cache)
	}
	if want := []int{0, 0, 1, 0, 0}; !slices.Equal(caches, want) || topology.String() != "2,1" {
		t.Errorf("topology %v puts workers under caches %v; want 2,1 and %v", topology, caches, want)
	}
	for _, text := range []string{"", "2,", "0", "-1", "2x2", "60000,60000"} {
		if _, err := ParseTopology(text); err == nil {
			t.Errorf("ParseTopology accepted %q", text)
		}
	}
}

func TestReadTopology(t *testing.T) {
	// Two sockets whose CPUs are numbered alternately.
	sysfs := fstest.MapFS{}
	for cpu := range 4 {
		private, socket := fmt.Sprintln(cpu), fmt.Sprintf("%d,%d\n", cpu%2, cpu%2+2)
		for index, sharers := range []string{private, private, private, socket} {
			sysfs[fmt.Sprintf("cpu%d/cache/index%d/shared_cpu_list", cpu, index)] = &fstest.MapFile{Data: []byte(sharers)}
		}
	}
	got, err := readTopology(sysfs, []int{1, 2, 3})
	want := []place{{cache: 0, cpu: 1, pinned: true}, {cache: 1, cpu: 2, pinned: true}, {cache: 0, cpu: 3, pinned: true}}
	if err != nil || !slices.Equal(got.cores, want) {
		t.Errorf("got %+v, %v; want %+v", got.cores, err, want)
	}
	if _, err := readTopology(sysfs, []int{4}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a CPU with no caches gave %v", err)
	}
}
