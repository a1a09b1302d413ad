package registry

import "slices"

// A door is the switch between a push source's fast and slow paths.
type door interface {
	CanOpen() bool
	Open()
	Shut()
}

// A listener has its own copy of the view's function, so that an update under way
// is not heard by a later one, whose baseline may hold it.
type listener struct {
	view *View
	hear func(Update)
}

// An audience is who hears an event's updates.
type audience struct {
	listeners *[]listener
	tallied   bool
}

func (e *Event) audience() audience { return audience{e.listeners.Load(), e.tallies.Load() > 0} }

func (a audience) tell(u Update, d door) {
	if a == (audience{}) || u.Source.retired.Load() {
		if d.CanOpen() {
			u.Source.open(d)
		}
		return
	}
	if a.tallied {
		tallyUpdate(u)
	}
	if a.listeners != nil {
		for _, l := range *a.listeners {
			if u.Source.labels.match(l.view.selector) {
				l.hear(u)
			}
		}
	}
}

// open restores the fast path. Sources do this themselves, so that a listener
// that comes and goes pays only for those that were updated in between.
func (s *Source) open(d door) {
	if !mu.TryLock() {
		return // an update does not wait; the next one tries again
	}
	defer mu.Unlock()
	e := s.event
	if s.index >= 0 && e.audience() != (audience{}) {
		return
	}
	d.Open()
	if s.index >= e.opened {
		e.swap(s.index, e.opened)
		e.opened++
	}
}

// Listen has hear called inside each update of the view's push sources, on the
// updating goroutine, until Listen(nil) or Close. Calls in progress may end later.
// A view of goroutines hears only what its running [Tally] counts.
func (v *View) Listen(hear func(Update)) {
	mu.Lock()
	defer mu.Unlock()
	if hear == nil {
		v.listener.Store(nil)
	} else {
		v.listener.Store(&hear)
	}
	if v.private == nil {
		v.setArmed(false)
		v.setArmed(hear != nil)
	}
}

// setArmed joins or leaves the audience of the event, and of a group's members.
func (v *View) setArmed(armed bool) {
	for _, member := range v.memberViews() {
		member.setArmed(armed)
	}
	if v.armed == armed {
		return
	}
	v.armed = armed
	e := v.event
	switch {
	case v.private == nil:
		e.setListener(v, armed)
	case armed:
		e.tallies.Add(1)
	default:
		e.tallies.Add(-1)
	}
	if armed {
		for _, s := range e.sources[:e.opened] {
			s.data.(door).Shut()
		}
		e.opened = 0
	}
}

func (e *Event) setListener(v *View, present bool) {
	var all []listener
	if old := e.listeners.Load(); old != nil {
		all = slices.DeleteFunc(slices.Clone(*old), func(l listener) bool { return l.view == v })
	}
	if present {
		all = append(all, listener{v, *v.root.listener.Load()})
	}
	if len(all) == 0 {
		e.listeners.Store(nil)
	} else {
		e.listeners.Store(&all)
	}
}
