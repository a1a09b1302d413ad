package rt

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestShortcutsAreOnWhereTheyAreBuilt(t *testing.T) {
	if want := Enabled && !wordsAlias; Fast() != want {
		t.Errorf("Fast() = %v, want %v", Fast(), want)
	}
}

// hammer runs update on many goroutines while GOMAXPROCS grows, and returns how often.
func hammer(update func()) int {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const goroutines, each = 16, 20_000
	var wg sync.WaitGroup
	for g := range goroutines {
		wg.Go(func() {
			for i := range each {
				if update(); i == each/2 {
					runtime.GOMAXPROCS(2 + 3*g)
				}
			}
		})
	}
	wg.Wait()
	return goroutines * each
}

func TestCellsAreExact(t *testing.T) {
	var whole, float Cell
	whole.Standalone()
	float.Standalone()
	n := hammer(func() {
		Add(&whole, 3)
		AddFloat(&float, 0.25)
	})
	if whole.Sum() != int64(3*n) || float.SumFloat() != float64(n)/4 {
		t.Errorf("after %d updates: %d and %v", n, whole.Sum(), float.SumFloat())
	}
}

type countingHook struct{ calls int }

func (h *countingHook) SlowInt(int64)     { h.calls++ }
func (h *countingHook) SlowFloat(float64) { h.calls++ }

func TestHookGetsWhatTheFastPathDeclines(t *testing.T) {
	if !Enabled {
		t.Skip("nothing is fast under the sdeoff tag")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var c Cell
	hook := new(countingHook)
	c.Hook = hook
	c.Add(0)
	c.Open()
	Add(&c, 1)
	Add(&c, -1)
	for _, x := range []float64{-1, math.NaN(), math.Inf(1)} {
		AddFloat(&c, x)
	}
	c.Shut()
	Add(&c, 1)
	if hook.calls != 5 || c.Sum() != 1 {
		t.Errorf("the hook got %d updates and the cell %d", hook.calls, c.Sum())
	}
}

func TestReusedWordsStartAtZero(t *testing.T) {
	seen, reused := map[*atomic.Uint64]bool{}, false
	for deadline := time.Now().Add(10 * time.Second); !reused && time.Now().Before(deadline); runtime.GC() {
		for range 100 {
			c := new(Cell)
			if c.Add(5); c.Sum() != 5 {
				t.Fatalf("a new cell has %d", c.Sum())
			}
			first := c.newest.Load().first
			reused, seen[first] = reused || seen[first], true
		}
	}
	if !reused {
		t.Error("no word was ever used again")
	}
}

type sumSink struct {
	*Buffers
	sum atomic.Int64
}

func (s *sumSink) SlowInt(int64) {}

func (s *sumSink) SlowFloat(x float64) {
	s.Append(x, s)
	s.Reopen()
}

func (s *sumSink) Take(values []float64, hint uint8) uint8 {
	for _, x := range values {
		s.TakeOne(x)
	}
	return hint
}

func (s *sumSink) TakeOne(x float64) { s.sum.Add(int64(x)) }

func TestBuffersDeliverEachValueOnce(t *testing.T) {
	sink := &sumSink{Buffers: new(Buffers)}
	sink.Hook = sink
	var done atomic.Bool
	var reader sync.WaitGroup
	reader.Go(func() {
		for !done.Load() {
			sink.Drain(sink)
			runtime.Gosched()
		}
	})
	n := hammer(func() { Append(sink.Buffers, 7) })
	done.Store(true)
	reader.Wait()
	if sink.Drain(sink); sink.sum.Load() != int64(7*n) {
		t.Errorf("%d values gave the sum %d", n, sink.sum.Load())
	}
}

func TestLocalIsPerGoroutineAndBounded(t *testing.T) {
	local := Local[uint64]{Abandon: func(id *uint64) { *id = 0 }}
	mine := local.Acquire()
	*mine = GoroutineID()
	for range 200 {
		var wg sync.WaitGroup
		for range 100 {
			wg.Go(func() {
				inherited := local.Get()
				value := local.Acquire()
				if inherited != nil || *value != 0 {
					t.Error("a goroutine got another's value")
				}
				*value = idFromTraceback()
				if runtime.Gosched(); *local.Get() != GoroutineID() {
					t.Error("a goroutine lost its value")
				}
			})
		}
		wg.Wait()
	}
	if local.Get() != mine || *mine != GoroutineID() {
		t.Error("a live goroutine's value was swept")
	}
	if kept := local.byStruct.count + int(local.byID.count.Load()); kept > 4*spareEntries {
		t.Errorf("%d values are kept", kept)
	}
}

func TestTicksAgreeWithTheMonotonicClock(t *testing.T) {
	StartClock()
	before := readBoth()
	time.Sleep(100 * time.Millisecond)
	after := readBoth()
	got, want := float64(after.ticks-before.ticks)*SecondsPerTick(), (after.since - before.since).Seconds()
	if math.Abs(got-want) > want/1000 {
		t.Errorf("got %v s, want %v", got, want)
	}
}
