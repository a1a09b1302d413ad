//go:build !sdeoff

package tracer_test

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// A model says what one tracer should have of one goroutine's visits.
type model struct {
	tracer *tracer.Tracer
	file   bytes.Buffer
	open   []*visit
	story  []string
}

type visit struct {
	name string
	span sde.Span
	lost bool
}

// unwind leaves the visits that are no longer open.
func (m *model) unwind(open []*visit) {
	for top := len(m.open) - 1; top >= 0 && !slices.Contains(open, m.open[top]); top-- {
		m.story, m.open = append(m.story, "leave lib::"+m.open[top].name), m.open[:top]
	}
}

// The quick way to record a region and the general one must agree, however they alternate.
func TestAnyUseOfRegions(t *testing.T) {
	lib := library(t)
	regions := map[string]*sde.Region{"a": lib.Region("a"), "b": lib.Region("b"), "hidden": lib.Region("hidden")}
	rapid.Check(t, func(r *rapid.T) {
		var m *model
		var open, ended []*visit
		var watch *papi.RegionWatch
		finish := func(m *model) {
			must(t, m.tracer.Stop())
			m.unwind(nil)
			if got := strings.ReplaceAll(story(t, whole, m.file.Bytes()), "?", ""); strings.TrimSpace(got) != strings.Join(m.story, "\n") {
				r.Errorf("got:\n%swant:\n%s", got, strings.Join(m.story, "\n"))
			}
		}
		rotate := func() {
			next := new(model)
			next.tracer = start(t, &next.file, tracer.Except("*hidden"), tracer.SmallQueue)
			if m != nil {
				finish(m)
			}
			m = next
		}
		rotate()
		for range rapid.IntRange(1, 60).Draw(r, "steps") {
			step := rapid.IntRange(0, 19).Draw(r, "step")
			switch {
			case step < 8:
				for len(open) > 0 && open[len(open)-1].lost {
					open = open[:len(open)-1]
				}
				v := &visit{name: rapid.SampledFrom([]string{"a", "a", "b", "hidden"}).Draw(r, "region")}
				v.span, open = regions[v.name].Begin(), append(open, v)
				if m.unwind(open); v.name != "hidden" {
					m.open, m.story = append(m.open, v), append(m.story, "enter lib::"+v.name)
				}
			case step < 15 && len(open) > 0:
				depth := max(len(open)-1-max(step-12, 0), 0) // some skip the Ends inside them
				if v := open[depth]; step == 8 {
					inParallel(1, func(int) { v.span.End() })
					v.lost = true
				} else if !v.lost {
					v.span.End()
					open, ended = open[:depth], append(ended, v)
				}
			case step == 15 && len(ended) > 0:
				ended[len(ended)-1].span.End()
			case step == 16 && watch == nil:
				watch, _ = papi.WatchRegions(nil)
			case step == 16:
				watch.Stop()
				watch = nil
			case step == 17:
				rotate()
			case step == 18:
				var want []string
				for i, v := range open {
					if slices.ContainsFunc(open[i:], func(v *visit) bool { return !v.lost }) {
						want = append(want, "lib::"+v.name)
					}
				}
				if got := region.Current().Names(); !slices.Equal(got, want) {
					r.Errorf("the goroutine is in %v, want %v", got, want)
				}
			default:
				runtime.Gosched()
			}
		}
		if watch != nil {
			watch.Stop()
		}
		finish(m)
	})
}

func TestDepthStopsAtTheLimit(t *testing.T) {
	if !rt.Fast() {
		t.Skip("only the quick way has a check of its own")
	}
	r := library(t).Region("r")
	file := record(t, func() {
		defer r.Begin().End()
		for range region.MaxOpen + 10 {
			r.Begin()
		}
	})
	deepest := 0
	read(t, whole, func(_ *trace.Definitions, _ *trace.Event, depth int) { deepest = max(deepest, depth+1) }, file)
	if deepest != region.MaxOpen {
		t.Errorf("regions nest %d deep", deepest)
	}
}

func TestRingIsWholeWhileGoroutinesOverwriteIt(t *testing.T) {
	lib := library(t)
	outer, inner, task := lib.Region("outer"), lib.Region("inner"), lib.Flow("task")
	tr := start(t, nil, tracer.Ring(tracer.MinRing))
	var done atomic.Bool
	var dumps [][]byte
	inParallel(4, func(g int) {
		defer outer.Begin().End()
		for id := uint64(1); !done.Load(); id++ {
			span := inner.Begin()
			task.Send(id, 0)
			if id%64 == 0 {
				runtime.Gosched()
			}
			span.End()
			if g == 0 && id%uint64(scaled(100_000)) == 0 {
				var dump bytes.Buffer
				_, _ = tr.WriteTo(&dump)
				dumps = append(dumps, dump.Bytes())
				done.Store(len(dumps) == 5)
			}
		}
	})
	for _, dump := range dumps {
		latest := map[int32]uint64{}
		r := read(t, whole, func(d *trace.Definitions, e *trace.Event, depth int) {
			if place := fmt.Sprint(d.Regions[e.Ref].Name, depth); place != "outer0" && place != "inner1" && place != "task2" {
				t.Fatalf("%+v is %s", *e, place)
			}
			if e.Kind == trace.Send {
				if previous := latest[e.Location]; previous != 0 && e.ID != previous+1 {
					t.Fatalf("message %d follows %d", e.ID, previous)
				}
				latest[e.Location] = e.ID
			}
		}, dump)
		if r.Status().Incomplete {
			t.Error(r.Status())
		}
	}
}
