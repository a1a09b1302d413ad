package papi

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/registry"
)

// sdeComponent supplies the events that libraries declare.
type sdeComponent struct{}

func init() { Register(sdeComponent{}) }

func (sdeComponent) Name() string { return "sde" }

func (sdeComponent) Events() []Event {
	var events []Event
	for _, d := range registry.Describe() {
		events = append(events, describeSDE(d))
	}
	return events
}

func describeSDE(d registry.Description) Event {
	name := Name{Component: "sde", Library: d.Library, Event: d.Name}
	return Event{Name: name.String(), Kind: kindOf(d.Spec), Unit: d.Unit, Help: d.Help, Labels: d.Labels, Writable: d.Writable}
}

func kindOf(spec *registry.Spec) Kind {
	switch {
	case spec.Form == registry.FormRecorder:
		return Distribution
	case spec.Form == registry.FormSeries:
		return Series
	case spec.Form == registry.FormCountingSet:
		return CountingSet
	case spec.Cumulative:
		return Cumulative
	default:
		return Instant
	}
}

func (sdeComponent) Open(scope Scope, names []Name) (Meter, error) {
	if scope != Process && scope != Goroutine && scope != Thread {
		return nil, &EventError{
			Event: names[0].String(), Err: ErrScope,
			Reason: "software-defined events can be read only inside their own process", Remedy: "use papi.Process there",
		}
	}
	m := &sdeMeter{scope: scope, terms: make([]sdeTerm, len(names))}
	shared := map[string]int{}
	for i, name := range names {
		view := m.viewFor(name, shared)
		m.terms[i] = sdeTerm{name, name.statistic(), view}
		if err := checkView(m.views[view], name, scope); err != nil {
			return nil, errors.Join(err, m.Close())
		}
	}
	return m, nil
}

// viewFor shares a view between statistics of one event, so that they agree.
func (m *sdeMeter) viewFor(name Name, shared map[string]int) int {
	if name.Statistic != "" {
		whole := Name{Component: "sde", Library: name.Library, Event: name.Event, Labels: name.Labels}.String()
		if view, ok := shared[whole]; ok {
			return view
		}
		shared[whole] = len(m.views)
	}
	open := registry.OpenPrivate
	if m.scope == Process {
		open = registry.Open
	}
	m.views = append(m.views, open(name.Library, name.Event, name.selector()))
	return len(m.views) - 1
}

// checkView says why the named event cannot be read in scope, if it cannot.
func checkView(view *registry.View, name Name, scope Scope) error {
	spec, err := view.Check()
	switch {
	case err != nil && name.Optional:
		return nil
	case err == nil && scope != Process:
		err = view.CheckPrivate()
	}
	if err == nil {
		if reason := spec.CheckStatistic(name.statistic()); reason != nil {
			return &EventError{Event: name.String(), Err: ErrBadName, Reason: reason.Error()}
		}
		return nil
	}
	return &EventError{Event: name.String(), Err: err}
}

// An sdeMeter takes no lock, so that callbacks run under none.
type sdeMeter struct {
	scope Scope
	views []*registry.View
	terms []sdeTerm
	base  atomic.Pointer[baseline]
	tally *registry.Tally

	inLibrary bool // it is read as regions begin and end
}

// A baseline is the start of an interval.
type baseline struct {
	readings []registry.Reading // of each view
	words    registry.Words     // for as many of the first terms as have one
}

type sdeTerm struct {
	name Name
	stat registry.Statistic
	view int
}

func (m *sdeMeter) viewOf(term int) *registry.View { return m.views[m.terms[term].view] }

func (m *sdeMeter) readViews() []registry.Reading {
	pass := registry.Pass{InLibrary: m.inLibrary}
	readings := make([]registry.Reading, len(m.views))
	for i, view := range m.views {
		readings[i] = view.Read(&pass)
	}
	return readings
}

func (m *sdeMeter) newBaseline() *baseline {
	base := &baseline{readings: m.readViews()}
	// Terms have a view each, in order, up to the first statistic.
	plain := 0
	for plain < len(m.terms) && m.terms[plain].stat.Kind == registry.NoStatistic {
		plain++
	}
	base.words.Find(m.views[:plain], base.readings)
	return base
}

func (m *sdeMeter) Start() error {
	m.base.Store(m.newBaseline())
	if m.scope != Process {
		m.tally = registry.StartTally(m.views, m.scope == Goroutine)
	}
	return nil
}

func (m *sdeMeter) Read(values []Value) {
	base := m.base.Load()
	done := readWords(&base.words, values)
	switch {
	case done == len(values):
	case len(m.views) < len(values):
		m.readShared(base.readings, values)
	default:
		m.readEach(base.readings, values, done)
	}
}

// readWords returns how many of the first values it could set.
func readWords(shortcuts *registry.Words, values []Value) (done int) {
	list := shortcuts.List()
	if list == nil {
		return 0
	}
	words := *list
	for values = values[:len(words)]; done < len(words); done++ {
		w, v := &words[done], &values[done]
		bits, ok := w.Since(w.Load())
		if !ok {
			break
		}
		form, kind := intForm, Cumulative
		if !w.Cumulative {
			if kind = Instant; w.Float {
				form = floatForm
			}
		}
		v.bits, v.uncovered, v.form, v.kind, v.marks = bits, 0, form, kind, 0
	}
	if shortcuts.List() != list {
		return 0
	}
	return done
}

// readEach is for when each term has its own view, and allocates nothing.
func (m *sdeMeter) readEach(base []registry.Reading, values []Value, first int) {
	pass := registry.Pass{InLibrary: m.inLibrary}
	for i := first; i < len(values); i++ {
		var result registry.Result
		if t := &m.terms[i]; t.stat.Kind == registry.NoStatistic && m.views[i].ReadNumber(&base[i], &pass, &result) {
			t.set(&values[i], &result)
			continue
		}
		now := m.views[i].Read(&pass)
		values[i] = m.terms[i].value(&now, &base[i])
		now.Release()
	}
}

func (m *sdeMeter) readShared(base []registry.Reading, values []Value) {
	now := m.readViews()
	m.report(now, base, values)
	for i := range now {
		now[i].Release()
	}
}

func (m *sdeMeter) report(now, base []registry.Reading, values []Value) {
	for i := range m.terms {
		t := &m.terms[i]
		values[i] = t.value(&now[t.view], &base[t.view])
	}
}

func (m *sdeMeter) Reset(values []Value) {
	for {
		base := m.base.Load()
		if next := m.newBaseline(); m.base.CompareAndSwap(base, next) {
			m.report(next.readings, base.readings, values)
			return
		}
	}
}

func (m *sdeMeter) Stop(values []Value) {
	if m.tally != nil {
		m.tally.Stop()
		m.tally = nil
	}
	m.Read(values)
}

func (m *sdeMeter) Close() error {
	for _, view := range m.views {
		view.Close()
	}
	return nil
}

func (t *sdeTerm) value(now, base *registry.Reading) (v Value) {
	result := now.Since(base, t.stat)
	t.set(&v, &result)
	if result.Err == nil && now.Histogram() != nil && !result.Cumulative {
		v.kind = Distribution
	}
	return v
}

func (t *sdeTerm) set(v *Value, result *registry.Result) {
	if result.Err != nil {
		*v = invalidEvent(t.name, result.Err)
	} else {
		v.setResult(result)
	}
}

func invalidEvent(name Name, err error) Value {
	return InvalidValue(&EventError{Event: name.String(), Err: err})
}

// valueOf converts a result that has no error.
func valueOf(r *registry.Result) (v Value) {
	v.setResult(r)
	return v
}

// setResult stores field by field: copying a Value that was just built stalls the processor.
func (v *Value) setResult(r *registry.Result) {
	v.bits, v.uncovered, v.form, v.kind = uint64(r.Int), 0, intForm, Instant
	if !r.IsInt() {
		v.bits, v.form = math.Float64bits(r.Float64()), floatForm
	}
	if r.Cumulative {
		v.kind = Cumulative
	}
	v.marks = accuracyMarks[r.Accuracy]
	if r.Incomplete {
		v.marks |= Incomplete
	}
}

var accuracyMarks = [...]Mark{hist.Exact: 0, hist.WithinOnePercent: Approximate, hist.Unbounded: OutOfRange}
