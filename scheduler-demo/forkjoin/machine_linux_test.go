package forkjoin

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestMachineTopologyPinsWorkers(t *testing.T) {
	topology, err := MachineTopology()
	if err != nil {
		t.Skip("the kernel describes no caches:", err)
	}
	s := start(t, Config{Workers: 2, Topology: topology})
	var arrived sync.WaitGroup
	arrived.Add(s.Workers())
	s.Run(func(w *Worker) {
		w.Fork(s.Workers(), func(w *Worker, _ int) {
			arrived.Done()
			arrived.Wait() // so that each worker takes one
			var got, want unix.CPUSet
			want.Set(topology.place(w.ID()).cpu)
			if err := unix.SchedGetaffinity(0, &got); err != nil || got != want {
				t.Errorf("worker %d may run on %x, %v; want %x", w.ID(), got[0], err, want[0])
			}
		}, nil)
	})
}

func TestUnpinRestoresTheThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		t.Fatal(err)
	}
	pin(0)()
	if err := unix.SchedGetaffinity(0, &after); err != nil || after != before {
		t.Errorf("the thread may run on %x, %v; want %x", after[0], err, before[0])
	}
}

func TestIdleWorkersUseNoCPU(t *testing.T) {
	s := start(t, Config{Workers: 8})
	s.Run(func(w *Worker) { w.Fork(100, func(*Worker, int) {}, nil) })
	awaitAllParked(t, s)
	runtime.GC() // or a collection that earlier tests caused may be counted

	cpuTime := func() time.Duration {
		var now unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
			t.Fatal(err)
		}
		return time.Duration(now.Nano())
	}
	const pause = 200 * time.Millisecond
	before := cpuTime()
	time.Sleep(pause)
	if used := cpuTime() - before; used > pause/10 {
		t.Errorf("idle workers used %v of CPU in %v", used, pause)
	}
}
