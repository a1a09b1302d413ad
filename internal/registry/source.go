package registry

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
)

// A Source is one instance's contribution to an event. One with no data only
// stands for a declaration, as of a group or a family of labelled series.
type Source struct {
	event   *Event
	labels  Labels
	data    any // the instrument that this is part of
	start   int64
	index   int32       // in event.sources, or -1; guarded by mu
	retired atomic.Bool // set under mu, before the last reading is taken
	last    *retiree    // guarded by mu
}

// NewSource returns the source for a series or a counting set.
func NewSource(data Collection) *Source { return &Source{data: data} }

// Labels returns the source's labels, the library's among them.
func (s *Source) Labels() Labels { return s.labels }

// A Total is a reading of a single number.
type Total struct {
	Number
	Gaps uint32 // how often some counts may have been missed
	Err  error
}

func (t *Total) add(other Total) {
	t.Number = t.Plus(other.Number)
	t.Gaps += other.Gaps
	if t.Err == nil {
		t.Err = other.Err
	}
}

var errNaN = errors.New("its value is NaN")

// Reading passes totals in parts, which stay in registers as a Total would not.
func (t *Total) parts() (Number, uint32, error) { return t.Number, t.Gaps, t.Err }

func totalOf(n Number, gaps uint32, err error) Total { return Total{n, gaps, err} }

func instant(n Number) (Number, uint32, error) {
	if math.IsNaN(n.Float) {
		return n, 0, errNaN
	}
	return n, 0, nil
}

// read returns the source's number. If it retired meanwhile, that is its last
// reading: a later one could be above what stays in the event's total.
func (s *Source) read(pass *Pass) (n Number, gaps uint32, err error) {
	switch data := s.data.(type) {
	case *Counter:
		n = unsignedNumber(uint64(data.Sum()))
	case *FloatCounter:
		n.Float = data.SumFloat()
	case *Gauge:
		n, gaps, err = instant(Number{Float: data.Value()})
	case *Variable:
		n, gaps, err = data.read()
	case *Field:
		n, gaps, err = data.read(pass)
	}
	if s.retired.Load() {
		return s.lastReading().total.parts()
	}
	return n, gaps, err
}

// addTo adds the values of a recorder to h.
func (s *Source) addTo(h, scratch *hist.Histogram) {
	scratch.Clear()
	s.data.(*Recorder).AddTo(scratch)
	if s.retired.Load() {
		scratch = s.lastReading().histogram
	}
	h.Add(scratch)
}

func (s *Source) lastReading() *retiree {
	mu.Lock()
	defer mu.Unlock()
	return s.last
}

// retire takes the source out of its event, leaving what it has counted.
func (s *Source) retire() {
	variable, _ := s.data.(*Variable)
	if variable != nil {
		_, _, _ = variable.read() // before the lock, which noticing a fall needs
	}
	mu.Lock()
	defer mu.Unlock()
	if variable != nil && variable.release() {
		return
	}
	s.retired.Store(true)
	s.event.replan(s) // before the last reading, since words do not look at retired
	s.last = &retiree{labels: s.labels, start: s.start}
	switch data := s.data.(type) {
	case *Counter:
		s.last.total.Number = unsignedNumber(uint64(data.Sum()))
	case *FloatCounter:
		s.last.total.Float = data.SumFloat()
	case *Recorder:
		s.last.histogram = hist.New()
		data.AddTo(s.last.histogram)
	case *Variable:
		data.remember()
		s.last.total = totalOf(data.highestTotal())
	case *Field:
		s.last.total = totalOf(data.highestTotal())
	}
	e := s.event
	if e.spec.Cumulative {
		e.keep(s.last, s.data == nil && e.spec.Form != FormGroup)
	}
	e.remove(s)
	e.forgetOverflow(s)
	if len(e.sources) == 0 {
		e.bury()
	}
}
