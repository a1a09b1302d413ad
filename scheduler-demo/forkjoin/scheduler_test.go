package forkjoin

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// start returns a scheduler, named after the test, that lasts as long as it.
func start(t interface {
	Name() string
	Fatal(...any)
	Cleanup(func())
}, c Config) *Scheduler {
	c.Name = t.Name()
	s, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func described(t interface{ Fatal(...any) }, text string) Topology {
	topology, err := ParseTopology(text)
	if err != nil {
		t.Fatal(err)
	}
	return topology
}

func awaitAllParked(t *testing.T, s *Scheduler) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); int(s.parking.sleepers.Load()) < s.Workers(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d of %d workers parked", s.parking.sleepers.Load(), s.Workers())
		}
	}
}

// A node is a task or a join, with the forks that it makes. Its fields are
// plain, so the race detector checks the order that Fork promises.
type node struct {
	forks []plannedFork
	runs  int
	early bool // a join that ran before all its tasks had finished
}

type plannedFork struct {
	tasks []*node
	join  *node
}

func drawNode(t *rapid.T, depth int) *node {
	n := new(node)
	if depth == 0 {
		return n
	}
	for range rapid.IntRange(0, 2).Draw(t, "forks") {
		var f plannedFork
		for range rapid.IntRange(0, 9).Draw(t, "tasks") {
			f.tasks = append(f.tasks, drawNode(t, depth-1))
		}
		if rapid.Bool().Draw(t, "join") {
			f.join = drawNode(t, depth-1)
		}
		n.forks = append(n.forks, f)
	}
	return n
}

func (n *node) run(w *Worker) {
	n.runs++
	runtime.Gosched() // lets thieves in, however few the cores
	for _, f := range n.forks {
		var join func(*Worker)
		if f.join != nil {
			join = func(w *Worker) {
				f.join.early = !ranOnce(f.tasks...)
				f.join.run(w)
			}
		}
		w.Fork(len(f.tasks), func(w *Worker, i int) { f.tasks[i].run(w) }, join)
	}
}

func ranOnce(nodes ...*node) bool {
	for _, n := range nodes {
		if n.runs != 1 || n.early {
			return false
		}
		for _, f := range n.forks {
			if !ranOnce(f.tasks...) || f.join != nil && !ranOnce(f.join) {
				return false
			}
		}
	}
	return true
}

func TestEveryTaskRunsOnceAndBeforeItsJoin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := start(t, Config{
			Workers:  rapid.IntRange(1, 16).Draw(t, "workers"),
			QueueLen: rapid.IntRange(1, 512).Draw(t, "queue length"),
			Topology: described(t, rapid.SampledFrom([]string{"1", "1,1", "2,2", "3,1,4"}).Draw(t, "topology")),
		})
		var callers sync.WaitGroup
		defer callers.Wait()
		for range rapid.IntRange(1, 3).Draw(t, "callers") {
			root := drawNode(t, 3)
			callers.Go(func() {
				if s.Run(root.run); !ranOnce(root) {
					t.Error("a task ran twice, never, or after its join")
				}
			})
		}
	})
}

// Each task waits for all the others, so a worker left asleep hangs the test.
func TestForkWakesParkedWorkers(t *testing.T) {
	s := start(t, Config{Workers: 4, QueueLen: 2})
	for round := range 300 {
		var arrived sync.WaitGroup
		arrived.Add(s.Workers())
		s.Run(func(w *Worker) {
			w.Fork(s.Workers(), func(*Worker, int) { arrived.Done(); arrived.Wait() }, nil)
		})
		// The next round meets the workers at another point on their way to sleep.
		for begin := time.Now(); time.Since(begin) < time.Duration(round)*spinLimit/100; {
			runtime.Gosched()
		}
	}
}

// The window between a worker's last search and its sleep is too short to hit by chance.
func TestTaskQueuedJustBeforeParkingIsSeen(t *testing.T) {
	var p parking
	p.init()
	defer time.AfterFunc(30*time.Second, p.close).Stop()
	open := p.park(func() bool {
		if p.sleepers.Load() != 1 {
			t.Error("a producer that comes after this last look would see nobody to wake")
		}
		return true
	})
	if !open || p.sleepers.Load() != 0 {
		t.Error("the worker slept, or is counted as asleep, though there was a task")
	}
}

func TestChainDoesNotNest(t *testing.T) {
	left := 1000
	var first *fork
	var link func(w *Worker)
	link = func(w *Worker) {
		if first == nil {
			first = w.current
		}
		if w.current != first {
			t.Errorf("with %d links left, the chain keeps an earlier fork alive", left)
		} else if left--; left > 0 {
			w.Fork(2, func(*Worker, int) {}, link)
		}
	}
	start(t, Config{}).Run(link)
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func explode(*Worker) { panic(io.ErrUnexpectedEOF) }

func TestPanicReachesTheCaller(t *testing.T) {
	joined := func(*Worker) { t.Error("a join ran after its task panicked") }
	for name, root := range map[string]func(*Worker){
		"root": explode,
		"task": func(w *Worker) { w.Fork(50, func(w *Worker, _ int) { explode(w) }, joined) },
		"join": func(w *Worker) {
			w.Fork(1, func(w *Worker, _ int) { w.Fork(50, func(*Worker, int) {}, explode) }, joined)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Config{Workers: 3, QueueLen: 4})
			for range 2 * s.Workers() { // more panics than there are workers to lose
				p, _ := panicOf(func() { s.Run(root) }).(*TaskPanic)
				if p == nil || !errors.Is(p, io.ErrUnexpectedEOF) || !bytes.Contains(p.Stack, []byte("explode")) {
					t.Fatalf("Run panicked with %v; want the task's error and stack", p)
				}
			}
		})
	}
}

func TestPanicDropsOnlyItsOwnTasks(t *testing.T) {
	s := start(t, Config{Workers: 1})
	ran := 0
	panicOf(func() {
		s.Run(func(w *Worker) { w.Fork(10, func(w *Worker, _ int) { ran++; explode(w) }, nil) })
	})
	s.Run(func(w *Worker) { w.Fork(10, func(*Worker, int) { ran += 100 }, nil) })
	if ran != 1001 {
		t.Errorf("%d tasks of the failed run and %d of the next ran; want 1 and 10", ran%100, ran/100)
	}
}

func TestGoexitReachesTheCaller(t *testing.T) {
	s := start(t, Config{Workers: 1})
	got := panicOf(func() { s.Run(func(*Worker) { runtime.Goexit() }) })
	if p, ok := got.(*TaskPanic); !ok || p.Value != nil {
		t.Errorf("Run panicked with %v; want a TaskPanic with no value", got)
	}
}

func TestCloseWaitsForRun(t *testing.T) {
	s := start(t, Config{Workers: 2})
	begun := make(chan struct{})
	var joined atomic.Bool
	go s.Run(func(w *Worker) {
		close(begun)
		w.Fork(4, func(*Worker, int) { time.Sleep(5 * time.Millisecond) }, func(*Worker) { joined.Store(true) })
	})
	<-begun
	if s.Close(); !joined.Load() {
		t.Error("Close returned before Run's last join")
	}
}

func TestMisuse(t *testing.T) {
	for _, c := range []Config{{Workers: -1}, {QueueLen: -1}, {QueueLen: maxQueueLen + 1}} {
		if _, err := New(c); err == nil {
			t.Errorf("New accepted %+v", c)
		}
	}
	s := start(t, Config{})
	if panicOf(func() { s.Run(func(w *Worker) { w.Fork(-1, func(*Worker, int) {}, nil) }) }) == nil {
		t.Error("Fork accepted -1 tasks")
	}
	s.Close()
	if panicOf(func() { s.Run(func(*Worker) {}) }) == nil {
		t.Error("Run accepted a task after Close")
	}
}
