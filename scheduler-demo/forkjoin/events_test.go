//go:build !sdeoff

package forkjoin

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// watch starts to count one event of the test's scheduler, as an application
// would. The suffix follows the labels.
func watch(t *testing.T, event, moreLabels, suffix string) (read func() float64) {
	t.Helper()
	name := fmt.Sprintf("sde:::forkjoin::%s{scheduler=%q%s}%s", event, t.Name(), moreLabels, suffix)
	set, err := papi.NewEventSet(papi.Process, name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { set.Close() })
	if err := set.Start(); err != nil {
		t.Fatal(err)
	}
	return func() float64 {
		values, err := set.Read(nil)
		if err != nil {
			t.Error(err)
			return -1
		}
		return values[0].Float()
	}
}

// expect starts to count events, and returns a function that checks their totals.
func expect(t *testing.T, want map[string]float64) (check func()) {
	t.Helper()
	reads := map[string]func() float64{}
	for event := range want {
		reads[event] = watch(t, event, "", "")
	}
	return func() {
		for event, read := range reads {
			if got := read(); got != want[event] {
				t.Errorf("%s = %v, want %v", event, got, want[event])
			}
		}
	}
}

func TestOverflowGoesToTheSharedQueue(t *testing.T) {
	s := start(t, Config{Workers: 1, QueueLen: 3})
	defer expect(t, map[string]float64{
		"tasks": 11, "joins": 1, "local_pops": 3, "shared_steals": 8, "failed_steals": 0, "pending": 0,
	})()
	all, local := watch(t, "pending", "", ""), watch(t, "pending", ",worker=0", "")
	s.Run(func(w *Worker) {
		w.Fork(10, func(*Worker, int) {}, func(*Worker) {})
		if all() != 10 || local() != 3 {
			t.Errorf("%v tasks are pending, %v of them locally; want 10 and 3", all(), local())
		}
	})
}

func TestStealsAreCloseOrFar(t *testing.T) {
	s := start(t, Config{Workers: 4, Topology: described(t, "2,2")})
	defer expect(t, map[string]float64{"close_steals": 1, "far_steals": 2, "local_pops": 0})()
	s.Run(func(w *Worker) {
		// Nobody returns until all have a task, so each other worker steals one.
		var stolen sync.WaitGroup
		stolen.Add(3)
		w.Fork(3, func(*Worker, int) { stolen.Done(); stolen.Wait() }, nil)
		stolen.Wait()
	})
}

func TestSearchOrder(t *testing.T) {
	s := start(t, Config{Workers: 4, Topology: described(t, "2,2")})
	awaitAllParked(t, s) // the test acts for them
	defer expect(t, map[string]float64{"failed_steals": 1 + 3})()

	thief := s.workers[1] // its successor is far
	own, near, far, shared := new(fork), new(fork), new(fork), new(fork)
	s.shared.push(shared, 1)
	s.workers[2].queue.push(far, 1)
	s.workers[0].queue.push(near, 1)
	thief.queue.push(own, 1)
	for i, want := range []*fork{own, near, far, shared} {
		if thief.next() != want {
			t.Errorf("task %d is out of the order own, close, far, shared", i)
		}
	}
}

func TestIdleSpellsAreRecorded(t *testing.T) {
	s := start(t, Config{Workers: 1})
	awaitAllParked(t, s)
	spells, seconds := watch(t, "idle", "", ":CNT"), watch(t, "idle", "", ":SUM")
	time.Sleep(pause)
	s.Run(func(*Worker) {})
	if spells() != 1 || seconds() < pause.Seconds() {
		t.Errorf("%v spells took %v s; want one of at least %v", spells(), seconds(), pause)
	}
}
