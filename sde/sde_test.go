package sde_test

import (
	"cmp"
	"testing"

	"github.com/sdekit/sdekit/sde"
)

var level int

// useEverything declares and updates one event of each kind, and returns the sum of what the handles hold.
func useEverything(lib *sde.Library) float64 {
	defer lib.Close()
	counter, busy, gauge := lib.Counter("c"), lib.FloatCounter("f"), lib.Gauge("g")
	counter.Inc()
	counter.Add(2)
	busy.Add(0.5)
	gauge.Set(10)
	gauge.Add(10)
	lib.Recorder("r").Record(1)
	labelled := lib.CounterVec("cv", []string{"a"}).With("x")
	labelled.Add(100)
	lib.GaugeVec("gv", []string{"a"}).With("x").Set(1)
	lib.RecorderVec("rv", []string{"a"}).With("x").Record(1)
	sde.Var(lib, "v", &level, sde.Instant)
	sde.Func(lib, "fn", func() int { return 1 }, sde.Cumulative)
	sde.Struct(lib, "st", func() (s struct{ N int }) { return s })
	lib.Group("sum", sde.Sum, "c", "f")
	series := sde.NewSeries(lib, "s", cmp.Compare[int])
	series.Record(0)
	series.Reset()
	series.Record(1)
	set := sde.NewCountingSet[int](lib, "k")
	set.Insert(1)
	set.Insert(2)
	set.Remove(2)
	defer lib.Region("region").Begin().End()
	defer lib.Barrier("barrier").Begin(1, 1).End()
	defer sde.Capture().Attach().End()
	flow := lib.Flow("flow")
	flow.Send(1, 8)
	flow.Await().Recv(1)
	return float64(counter.Value()+labelled.Value()) + busy.Value() + gauge.Value() + 1000*float64(len(series.Values())+len(set.Counts()))
}

func TestNilAndZeroHandlesDoNothing(t *testing.T) {
	if sum := useEverything(nil) + useEverything(new(sde.Library)); sum != 0 {
		t.Errorf("nil handles hold %v", sum)
	}
	var zero struct {
		counter  sde.Counter
		busy     sde.FloatCounter
		recorder sde.Recorder
		vec      sde.CounterVec
		series   sde.Series[int]
		set      sde.CountingSet[int]
	}
	zero.counter.Inc()
	zero.busy.Add(1)
	zero.recorder.Record(1)
	zero.vec.With("x").Inc()
	zero.series.Record(1)
	zero.set.Insert(1)
	if zero.counter.Value() != 0 || zero.busy.Value() != 0 || zero.series.Values() != nil || zero.set.Counts() != nil {
		t.Error("a zero handle holds something")
	}
}
