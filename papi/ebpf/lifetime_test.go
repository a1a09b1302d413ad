//go:build linux && (amd64 || arm64)

package ebpf

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cilium/ebpf"

	"github.com/sdekit/sdekit/papi"
)

// everything needs every program that the package has.
var everything = map[papi.Scope]string{
	papi.Thread:    "ebpf:::off-cpu,ebpf:::syscalls",
	papi.Goroutine: "perf::task-clock",
}

var reloads = flag.Int("reloads", 3, "how many cycles of TestCyclesLeakNothing load and unload the programs")

var held []*papi.EventSet

func holdEverything() {
	for scope, events := range everything {
		set, err := papi.NewEventSet(scope, events)
		if err != nil {
			panic(err)
		}
		held = append(held, set)
		if err := set.Start(); err != nil {
			panic(err)
		}
	}
}

// A kernelObject is a program, map or link.
type kernelObject struct {
	kind string
	id   uint32
}

var objectLine = regexp.MustCompile(`(?m)^(prog|map|link)_id:\s*(\d+)$`)

func loadedBy(pid int) (objects []kernelObject) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	for _, path := range descriptors {
		text, _ := os.ReadFile(path) // one was the directory's
		for _, match := range objectLine.FindAllStringSubmatch(string(text), -1) {
			id, _ := strconv.Atoi(match[2])
			objects = append(objects, kernelObject{match[1], uint32(id)})
		}
	}
	return objects
}

// exists does not open the object, which would keep it loaded.
func (o kernelObject) exists(t *testing.T) bool {
	var next uint32
	var err error
	switch o.kind {
	case "prog":
		var id ebpf.ProgramID
		id, err = ebpf.ProgramGetNextID(ebpf.ProgramID(o.id - 1))
		next = uint32(id)
	case "map":
		var id ebpf.MapID
		id, err = ebpf.MapGetNextID(ebpf.MapID(o.id - 1))
		next = uint32(id)
	default:
		return false // a link holds its program
	}
	if !errors.Is(err, os.ErrNotExist) {
		check(t, err)
	}
	return err == nil && next == o.id
}

// wantUnloadedBy waits, because the kernel frees them a little later.
func wantUnloadedBy(t *testing.T, pid int, end func()) {
	t.Helper()
	objects := loadedBy(pid)
	exists := func(o kernelObject) bool { return o.exists(t) }
	if !slices.ContainsFunc(objects, exists) {
		t.Fatal("nothing was loaded")
	}
	end()
	for deadline := time.Now().Add(20 * time.Second); slices.ContainsFunc(objects, exists); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("some of %v are still loaded", objects)
		}
	}
}

func TestImportAndListingLoadNothing(t *testing.T) {
	papi.Events("ebpf:::*")
	if now := loadedBy(os.Getpid()); len(loadedAtStart)+len(now) > 0 {
		t.Errorf("loaded at start: %v; after listing: %v", loadedAtStart, now)
	}
}

func TestNothingIsLoadedAfterClose(t *testing.T) {
	for scope, events := range everything {
		set := open(t, scope, events)
		check(t, set.Start())
		wantUnloadedBy(t, os.Getpid(), func() { check(t, set.Close()) })
	}
}

func TestNothingIsLoadedAfterKill(t *testing.T) {
	needEBPF(t)
	holder := command("holder", 0)
	finish := launch(t, holder)
	wantUnloadedBy(t, holder.Process.Pid, func() {
		check(t, holder.Process.Kill())
		finish()
	})
}

func TestSetsSharePrograms(t *testing.T) {
	sets := []*papi.EventSet{open(t, papi.Process, plantedCalls)}
	loaded := loadedBy(os.Getpid())
	for len(sets) < maxAccounts {
		sets = append(sets, open(t, papi.Process, plantedCalls))
	}
	if now := loadedBy(os.Getpid()); !slices.Equal(now, loaded) {
		t.Errorf("one set loaded %v, and many %v", loaded, now)
	}
	for _, set := range sets {
		check(t, set.Start())
		plantCalls(1)
	}
	extra := open(t, papi.Process, plantedCalls)
	if err := extra.Start(); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("one set too many gave %v", err)
	}
	for i, set := range sets {
		values, err := set.Stop()
		check(t, err)
		wantExactly(t, values[0], int64(len(sets)-i))
	}
	wantExactly(t, measure(t, extra, func() { plantCalls(2) })[0], 2)
}

type resources struct{ descriptors, mappings, goroutines int }

func resourcesInUse(t *testing.T) resources {
	descriptors, err := os.ReadDir("/proc/self/fd")
	check(t, err)
	maps, err := os.ReadFile("/proc/self/maps")
	check(t, err)
	return resources{len(descriptors), bytes.Count(maps, []byte("bpf")) + bytes.Count(maps, []byte("btf")), runtime.NumGoroutine()}
}

func TestCyclesLeakNothing(t *testing.T) {
	needEBPF(t)
	cycle := func(times int) {
		for range times {
			for scope, events := range everything {
				_, err := papi.Measure(scope, func() {}, events)
				check(t, err)
			}
		}
	}
	wantNoLeak := func(work func()) {
		before := resourcesInUse(t)
		work()
		for try := 0; try < 1000 && runtime.NumGoroutine() > before.goroutines; try++ {
			time.Sleep(time.Millisecond) // one that has said it is done may not have exited
		}
		if after := resourcesInUse(t); after.descriptors > before.descriptors || after.mappings > before.mappings || after.goroutines > before.goroutines {
			t.Errorf("%+v before, %+v after", before, after)
		}
	}
	cycle(1)
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // finalizers would hide leaks
	wantNoLeak(func() { cycle(*reloads) })
	for scope, events := range everything {
		open(t, scope, events)
	}
	wantNoLeak(func() { cycle(1000) })
}

func BenchmarkLoadAndUnload(b *testing.B) {
	for scope, events := range everything {
		b.Run(scope.String(), func(b *testing.B) {
			var loading time.Duration
			for b.Loop() {
				began := time.Now()
				set := open(b, scope, events)
				loading += time.Since(began)
				check(b, set.Close())
			}
			b.ReportMetric(loading.Seconds()*1000/float64(b.N), "ms/load")
		})
	}
}
