package registry

import (
	"math"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Counter is a source that is pushed whole amounts, through [rt.Add].
type Counter struct {
	rt.Cell
	Source
}

// A FloatCounter is a source that is pushed amounts through [rt.AddFloat].
type FloatCounter struct {
	rt.Cell
	Source
}

// A Recorder is a source that is pushed values through [rt.Append].
type Recorder struct {
	hist.Recorder
	Source
}

// A Gauge is a source that holds a level.
type Gauge struct {
	bits atomic.Uint64
	Source
}

// Init readies the counter and returns its source.
func (c *Counter) Init() *Source {
	c.Hook, c.data = (*hook)(&c.Source), c
	return &c.Source
}

// Init readies the counter and returns its source.
func (c *FloatCounter) Init() *Source {
	c.Hook, c.data = (*hook)(&c.Source), c
	return &c.Source
}

// Init readies the recorder and returns its source.
func (r *Recorder) Init() *Source {
	r.Hook, r.data = (*hook)(&r.Source), r
	return &r.Source
}

// Init readies the gauge and returns its source.
func (g *Gauge) Init() *Source {
	g.data = g
	return &g.Source
}

// Set sets the level.
func (g *Gauge) Set(x float64) { g.bits.Store(math.Float64bits(x)) }

// Add moves the level. NaN would stay in it for good, so that is ignored.
func (g *Gauge) Add(x float64) {
	if math.IsNaN(x) {
		g.Misuse(BadAmount)
		return
	}
	rt.AtomicAddFloat(&g.bits, x)
}

// Value returns the level.
func (g *Gauge) Value() float64 { return math.Float64frombits(g.bits.Load()) }

// An Update is one call on a push source: an amount, or a recorded value.
type Update struct {
	Source *Source
	Form   Form
	Int    int64
	Float  float64
}

// hook is a push source's slow path. It looks for listeners before it applies
// an update, so a listener never hears one that a baseline taken earlier holds.
type hook Source

func (h *hook) SlowInt(n int64) {
	s, c := (*Source)(h), h.data.(*Counter)
	if n < 0 {
		s.Misuse(BadAmount)
		return
	}
	audience := s.event.audience()
	c.Add(n)
	audience.tell(Update{Source: s, Form: FormCounter, Int: n}, c)
}

func (h *hook) SlowFloat(x float64) {
	s := (*Source)(h)
	audience := s.event.audience()
	switch data := s.data.(type) {
	case *Recorder:
		data.Record(x)
		audience.tell(Update{Source: s, Form: FormRecorder, Float: x}, data)
	case *FloatCounter:
		if !(x >= 0 && x <= math.MaxFloat64) {
			s.Misuse(BadAmount)
			return
		}
		data.AddFloat(x)
		audience.tell(Update{Source: s, Form: FormFloatCounter, Float: x}, data)
	}
}
