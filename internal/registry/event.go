// Package registry joins the libraries that declare events to those who read
// them.
//
// An [Event] is a name with any number of sources. A reader opens a [View] of
// it, which keeps a plan of the matching sources and reads them with no lock.
// One mutex guards all declarations; no user's code runs under it.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// A Form is the kind of instrument behind an event.
type Form uint8

const (
	FormCounter Form = iota + 1
	FormFloatCounter
	FormRecorder
	FormGauge
	FormPull
	FormGroup
	FormSeries
	FormCountingSet
)

func (f Form) String() string {
	return [...]string{"", "counter", "float counter", "recorder", "gauge", "pull event", "group", "series", "counting set"}[f]
}

// Push reports whether listeners can hear each update.
func (f Form) Push() bool { return f == FormCounter || f == FormFloatCounter || f == FormRecorder }

// Scalar reports whether the event is one number.
func (f Form) Scalar() bool { return f != FormRecorder && f != FormSeries && f != FormCountingSet }

// A Spec is what all sources of an event agree on. It never changes once declared.
type Spec struct {
	Name       string
	Unit       string
	Members    []string     // of a group
	Element    reflect.Type // of a series or counting set
	Form       Form
	Cumulative bool
	Combine    Op // of several instant sources, or of a group's members
	duration   bool
}

func (s *Spec) conflict(other *Spec) error {
	switch {
	case s.Form != other.Form:
		return fmt.Errorf("already declared as a %v", s.Form)
	case s.Combine != other.Combine || !slices.Equal(s.Members, other.Members):
		return errors.New("already declared with another way to combine its values")
	case s.Cumulative != other.Cumulative:
		return errors.New("already declared as the other of Cumulative and Instant")
	case s.Unit != other.Unit:
		return fmt.Errorf("already declared with the unit %q", s.Unit)
	case s.duration != other.duration || s.Element != other.Element:
		return errors.New("already declared with another type")
	}
	return nil
}

// An Event is a name that libraries declare or that readers wait for.
type Event struct {
	library, name string
	listeners     atomic.Pointer[[]listener]
	tallies       atomic.Int32 // running views of single goroutines

	// The rest is guarded by mu.
	opened  int32 // sources[:opened] may have their fast path open
	spec    *Spec // nil until declared
	help    string
	sources []*Source
	views   []*View
	retired *retirement
}

var (
	mu        sync.Mutex
	libraries = map[string]map[string]*Event{}
)

func eventNamed(library, name string) *Event {
	e := libraries[library][name]
	if e == nil {
		if libraries[library] == nil {
			libraries[library] = map[string]*Event{}
		}
		e = &Event{library: library, name: name}
		libraries[library][name] = e
	}
	return e
}

// exists reports whether readers can find the event.
func (e *Event) exists() bool { return e != nil && (len(e.sources) > 0 || e.retired != nil) }

func (e *Event) dropIfUnused() {
	if !e.exists() && len(e.views) == 0 && libraries[e.library][e.name] == e {
		delete(libraries[e.library], e.name)
		if len(libraries[e.library]) == 0 {
			delete(libraries, e.library)
		}
	}
}

// define gives the event its spec. A name that nothing depends on may be defined anew.
func (e *Event) define(spec *Spec) error {
	if e.spec != nil {
		err := e.spec.conflict(spec)
		if err == nil || len(e.sources) > 0 || e.retired != nil && len(e.views) > 0 {
			return err
		}
		e.forgetRetired()
	}
	e.spec, e.help = spec, ""
	for _, v := range slices.Clone(e.views) {
		v.bind()
	}
	return nil
}

func (e *Event) add(s *Source) {
	if len(e.sources) == 0 {
		e.revive()
	}
	s.event, s.index = e, int32(len(e.sources))
	e.sources = append(e.sources, s)
	e.replan(s)
}

func (e *Event) remove(s *Source) {
	if s.index < e.opened {
		e.opened--
		e.swap(s.index, e.opened)
	}
	last := int32(len(e.sources) - 1)
	e.swap(s.index, last)
	e.sources[last], s.index = nil, -1
	if e.sources = e.sources[:last]; last == 0 {
		e.sources = nil
	}
	e.replan(s)
}

func (e *Event) swap(i, j int32) {
	e.sources[i], e.sources[j] = e.sources[j], e.sources[i]
	e.sources[i].index, e.sources[j].index = i, j
}

// replan makes the views that a source may concern look again before their next reading.
func (e *Event) replan(changed *Source) {
	delete(indexes, e)
	delete(splits, e)
	forgetMemos()
	concernsAll := len(overflows[e]) > 0
	for _, v := range e.views {
		if p := v.plan.Load(); p != nil && (concernsAll || p.spec == nil || v.private == nil && changed.labels.match(v.selector)) {
			v.dropPlan()
		}
	}
}

// A Description is what readers can know of an event without reading it.
type Description struct {
	*Spec
	Library, Help string
	Labels        []string // sorted
	Writable      bool
}

func (e *Event) describe() Description {
	d := Description{Spec: e.spec, Library: e.library, Help: e.help}
	note := func(labels Labels) {
		for _, label := range labels {
			if i, found := slices.BinarySearch(d.Labels, label.Name); !found {
				d.Labels = slices.Insert(d.Labels, i, label.Name)
			}
		}
	}
	for _, s := range e.sources {
		note(s.labels)
		if v, ok := s.data.(*Variable); ok && v.writable {
			d.Writable = true
		}
	}
	for r := range e.retired.all() {
		note(r.labels)
	}
	if e.retired != nil {
		note(e.retired.family)
	}
	if e.spec.Form == FormGroup {
		for _, name := range e.spec.Members {
			if member := libraries[e.library][name]; member.exists() {
				d.Labels = append(d.Labels, member.describe().Labels...)
			}
		}
		slices.Sort(d.Labels)
		d.Labels = slices.Compact(d.Labels)
	}
	return d
}

// Describe lists all events, sorted by library and name.
func Describe() []Description {
	declareMisuse()
	mu.Lock()
	var all []Description
	for events := range maps.Values(libraries) {
		for e := range maps.Values(events) {
			if e.exists() {
				all = append(all, e.describe())
			}
		}
	}
	mu.Unlock()
	slices.SortFunc(all, func(a, b Description) int {
		return cmp.Or(cmp.Compare(a.Library, b.Library), cmp.Compare(a.Name, b.Name))
	})
	return all
}
