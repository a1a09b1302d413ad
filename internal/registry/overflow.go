package registry

import "slices"

// overflows holds the open overflow series of the few events that have any. It is guarded by mu.
var overflows = map[*Event][]*Source{}

func (e *Event) forgetOverflow(s *Source) {
	if i := slices.Index(overflows[e], s); i >= 0 {
		if overflows[e] = slices.Delete(overflows[e], i, i+1); len(overflows[e]) == 0 {
			delete(overflows, e)
		}
	}
}

// overflowHides reports whether an overflow series may hold updates that the
// selector asks for and does not find there.
func (e *Event) overflowHides(selector Labels) bool {
	if slices.Contains(selector, OverflowLabel) {
		return false
	}
	return slices.ContainsFunc(overflows[e], func(overflow *Source) bool {
		// It keeps its instance's labels and has lost the others.
		otherInstance := func(l Label) bool { kept := overflow.labels.value(l.Name); return kept != "" && kept != l.Value }
		if overflow.labels.match(selector) || slices.ContainsFunc(selector, otherInstance) {
			return false
		}
		// Nothing is hidden from a selector that names a whole series of that instance.
		wanted := slices.Concat(selector, overflow.labels)
		return !slices.ContainsFunc(e.sources, func(s *Source) bool {
			return s.data != nil && s != overflow && s.labels.match(selector) && wanted.match(s.labels)
		})
	})
}

// Lossy reports whether the view may miss updates, because they went to an overflow series.
func (v *View) Lossy() bool {
	p := v.currentPlan()
	return p.lossy || slices.ContainsFunc(p.members, (*View).Lossy)
}
