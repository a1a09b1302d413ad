package registry

// A Refusal is a bad declaration. Event is empty if the library itself is at fault.
type Refusal struct {
	Library, Event string
	Err            error
}

// Refusals lists the bad declarations of the open libraries, in no order.
func Refusals() (all []Refusal) {
	mu.Lock()
	defer mu.Unlock()
	for l := range troubled {
		all = l.appendRefusals(all)
	}
	return all
}

func (l *Library) appendRefusals(all []Refusal) []Refusal {
	for _, p := range l.problems {
		all = append(all, Refusal{l.name, p.event, p.err})
	}
	return all
}
