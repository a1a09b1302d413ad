package papi

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
)

// An Overflow says that an event has reached a multiple of its threshold.
//
// On a push counter it is captured in the increment that did so. Other events
// are polled, and have no labels, regions or stack.
type Overflow struct {
	Event   string
	Value   int64 // the count since Start, which Reset does not rewind
	Crossed int64 // how many multiples were reached; over a run they add up to count / threshold

	Labels  []Label  // of the series that was incremented
	Regions []string // that enclosed the increment, outermost first, as LIBRARY::REGION
	stack   []uintptr

	Scene *Scene // nil without [WithScene], or past its limits
}

// Stack returns the calls that led to the increment, innermost first.
func (o Overflow) Stack() (stack []runtime.Frame) {
	frames := runtime.CallersFrames(o.stack)
	for more := len(o.stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, frame)
	}
	const sdePackage = "github.com/sdekit/sdekit/sde."
	update := slices.IndexFunc(stack, func(f runtime.Frame) bool { return strings.HasPrefix(f.Function, sdePackage) })
	return stack[update+1:]
}

// maxOverflowFrames includes the dozen or so of sdekit's own that Stack drops.
const maxOverflowFrames = 144

func (o *Overflow) capture(source *registry.Source) {
	var pcs [maxOverflowFrames]uintptr
	o.stack = slices.Clone(pcs[:runtime.Callers(1, pcs[:])])
	o.Regions = region.Current().Names()
	for _, label := range source.Labels() {
		o.Labels = append(o.Labels, Label(label))
	}
}

// An OverflowOption changes how a handler is called.
type OverflowOption uint8

// Inline runs the handler inside the increment, on its goroutine and under
// whatever locks the library holds, as PAPI does. It is for push counters only.
// An overflow that the handler itself causes goes to the set's goroutine.
const Inline OverflowOption = 1

// WithScene gives each overflow a [Scene], which package incident groups into a
// report. Capturing takes at most a twentieth of the time, after a burst of
// 10 ms; overflows past that have no scene, labels, regions or stack.
const WithScene OverflowOption = 2

// A Notifier is a [Meter] that can tell when an event reaches a threshold, which
// spares polling it.
type Notifier interface {
	// Notify is called before each Start, and reports whether the meter will
	// call reached, on any goroutine, each time that the event at index gains
	// about threshold before Stop. It passes the count since Start.
	Notify(index int, threshold int64, reached func(total int64)) bool
}

// A trigger is what OnOverflow asked for.
type trigger struct {
	event     string
	column    int
	threshold int64
	handler   func(Overflow)
	inline    bool
	scenes    bool
}

// OnOverflow has handler called each time that one of the set's events reaches
// a multiple of threshold. It replaces the event's handler, and nil removes it.
// The set must be stopped.
//
// Handlers run one at a time on a goroutine of the set's, where they are free
// to read the set, stop it or update counters. If they fall 4096 calls behind,
// further overflows are merged into one call.
func (s *EventSet) OnOverflow(event string, threshold int64, handler func(Overflow), options ...OverflowOption) error {
	if s.settled()&phaseMask == running {
		return ErrRunning
	}
	phase := s.seize()
	defer s.yield(&phase)
	if phase != stopped {
		return phaseError(phase)
	}
	column, err := findColumn(s.columns, s.terms, event)
	if err != nil {
		return err
	}
	t := &trigger{s.columns[column].origin.event, column, threshold, handler, slices.Contains(options, Inline), slices.Contains(options, WithScene)}
	if err := s.checkTrigger(t); err != nil && handler != nil {
		return &EventError{Event: event, Err: err}
	}
	s.triggers = slices.DeleteFunc(s.triggers, func(old *trigger) bool { return old.column == column })
	if handler != nil {
		s.triggers = append(s.triggers, t)
	}
	return nil
}

func (s *EventSet) checkTrigger(t *trigger) error {
	if t.threshold <= 0 {
		return errors.New("the threshold must be positive")
	}
	if t.inline && t.scenes {
		return errors.New("a scene cannot be Inline, since reading the set's values may run callbacks")
	}
	if term, alone := s.columns[t.column].term(); alone && s.terms[term].statistic().Kind == registry.StatQuantile {
		return errors.New("a quantile cannot overflow; use :CNT or :SUM")
	}
	if view := s.audibleView(t.column); t.inline && (view == nil || view.Spec() != nil && !view.Pushed()) {
		return errors.New("it is polled, so there is no increment to run an Inline handler in")
	}
	return nil
}

// audibleView returns the column's view, if its value would be a count of the updates heard.
func (s *EventSet) audibleView(column int) *registry.View {
	if meter, index, ok := s.sdeMeterOf(column); ok && meter.terms[index].stat.Kind != registry.StatSum {
		return meter.viewOf(index)
	}
	return nil
}
