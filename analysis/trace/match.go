package trace

// A Matcher pairs sends with receives. Either may come first, since processes'
// clocks differ. Its memory follows the halves that still wait for the other.
type Matcher[T any] struct {
	waiting map[message][]half[T] // all sends, or all receives
}

type message struct {
	flow int32
	id   uint64
}

type half[T any] struct {
	kind Kind
	note T
}

// Match returns the note that was given with the other half of e's message. If
// that is yet to come, it keeps this note for it.
func (m *Matcher[T]) Match(e *Event, note T) (other T, matched bool) {
	key := message{e.Ref, e.ID}
	halves := m.waiting[key]
	if len(halves) == 0 || halves[0].kind == e.Kind {
		if m.waiting == nil {
			m.waiting = map[message][]half[T]{}
		}
		m.waiting[key] = append(halves, half[T]{e.Kind, note})
		return other, false
	}
	if m.waiting[key] = halves[1:]; len(halves) == 1 {
		delete(m.waiting, key)
	}
	return halves[0].note, true
}
