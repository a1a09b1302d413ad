package registry

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
)

// A View is a reader's hold on the sources of one event that match a selector.
// The event need not exist yet.
type View struct {
	plan     atomic.Pointer[plan] // nil when the sources have changed
	event    *Event
	selector Labels
	members  atomic.Pointer[[]*View] // of a group
	root     *View                   // the outermost group, or the view itself
	listener atomic.Pointer[func(Update)]
	private  *private // set if the view counts single goroutines

	boundWith *[]*View // set by BoundWaits

	// The rest is guarded by mu.
	index   int // in event.views, or -1 once closed
	armed   bool
	words   *Words   // that depend on the plan
	evicted *retiree // matching series that went into an overflow series that does not match
}

// Open returns a view of all that the process does.
func Open(library, event string, selector Labels) *View { return open(library, event, selector, false) }

// OpenPrivate returns a view of what a [Tally] sends to it.
func OpenPrivate(library, event string, selector Labels) *View {
	return open(library, event, selector, true)
}

func open(library, event string, selector Labels, isPrivate bool) *View {
	declareMisuse()
	mu.Lock()
	defer mu.Unlock()
	return newView(eventNamed(library, event), selector, isPrivate, nil)
}

func newView(e *Event, selector Labels, isPrivate bool, root *View) *View {
	v := &View{event: e, selector: selector, root: root, index: len(e.views)}
	if root == nil {
		v.root = v
	}
	if isPrivate {
		v.private = new(private)
	}
	e.leaveGraveyard()
	e.views = append(e.views, v)
	v.bind()
	return v
}

// bind follows the event's definition, opening a view of each member of a group.
func (v *View) bind() {
	e, old := v.event, v.memberViews()
	v.members.Store(nil)
	v.dropPlan()
	v.evicted = nil
	if v.index >= 0 && e.spec != nil && e.spec.Form == FormGroup {
		members := make([]*View, len(e.spec.Members))
		for i, name := range e.spec.Members {
			members[i] = newView(eventNamed(e.library, name), v.selector, v.private != nil, v.root)
			members[i].setArmed(v.armed)
		}
		v.members.Store(&members)
	}
	for _, member := range old {
		member.close()
	}
}

func (v *View) memberViews() []*View {
	if members := v.members.Load(); members != nil {
		return *members
	}
	return nil
}

// Close releases the view.
func (v *View) Close() {
	mu.Lock()
	defer mu.Unlock()
	v.close()
}

func (v *View) close() {
	if v.index < 0 {
		return
	}
	v.setArmed(false)
	e := v.event
	last := len(e.views) - 1
	e.views[v.index], e.views[last].index = e.views[last], v.index
	e.views[last], v.index = nil, -1
	if e.views = e.views[:last]; last == 0 {
		e.views = nil
		delete(indexes, e)
	}
	v.bind()
	e.enterGraveyard()
}

func (v *View) noteEviction(old *retiree, overflow Labels) {
	if old.labels.match(v.selector) && !overflow.match(v.selector) {
		if v.evicted == nil {
			v.evicted = new(retiree)
		}
		v.evicted.add(old)
	}
}

// Check returns the event's spec, or an [ErrUnknownEvent] if the event or a
// label of the selector does not exist.
func (v *View) Check() (*Spec, error) {
	mu.Lock()
	defer mu.Unlock()
	e := v.event
	if !e.exists() {
		if err := rejection(e.library, e.name); err != nil {
			return nil, fmt.Errorf("%w: its declaration was refused: %w", ErrUnknownEvent, err)
		}
		return nil, ErrUnknownEvent
	}
	if err := e.checkLabels(v.selector); err != nil {
		return nil, err
	}
	return e.spec, nil
}

func (e *Event) checkLabels(selector Labels) error {
	for _, wanted := range selector {
		if wanted.Value == "" || wanted.Name == OverflowLabel.Name || e.hasLabel(wanted.Name) {
			continue
		}
		if names := e.describe().Labels; !slices.Contains(names, wanted.Name) {
			return fmt.Errorf("%w: it has no label %q, only %q", ErrUnknownEvent, wanted.Name, names)
		}
	}
	return nil
}

// hasLabel answers for the usual case without describing every source.
func (e *Event) hasLabel(name string) bool {
	return slices.ContainsFunc(e.sources, func(s *Source) bool {
		return slices.ContainsFunc(s.labels, func(l Label) bool { return l.Name == name })
	})
}

// Pushed reports whether a listener hears all of the event: it is a push event,
// or a sum of push counters. One that does not exist yet is not.
func (v *View) Pushed() bool {
	p := v.currentPlan()
	if p.spec != nil && p.spec.Form == FormGroup {
		return p.spec.Combine == Sum && !slices.ContainsFunc(p.members, func(m *View) bool { return !m.Pushed() })
	}
	return p.spec != nil && p.spec.Form.Push()
}

// Spec returns the event's definition, or nil if it has had none.
func (v *View) Spec() *Spec { return v.currentPlan().spec }

// Collections returns the matching sources of a series or counting set, and their definition.
func (v *View) Collections() (*Spec, []Collection) {
	p := v.currentPlan()
	return p.spec, p.collections()
}

// Write stores n in the one variable that matches.
func (v *View) Write(n int64) error {
	sources := v.currentPlan().sources
	if len(sources) > 1 {
		return fmt.Errorf("%d sources match; pick one by label", len(sources))
	}
	if len(sources) == 0 {
		return errors.New("no source matches")
	}
	variable, ok := sources[0].data.(*Variable)
	if !ok {
		return errors.New("it is not a variable declared Writable")
	}
	return variable.write(n)
}
