package papi

import (
	"errors"
	"slices"
)

// meters read a list of terms, each through its component.
type meters struct {
	parts []part
	count int // of terms
}

// A part is a meter with the positions of its terms.
type part struct {
	Meter
	terms []int
}

func componentFor(scope Scope, name Name) (Component, error) {
	all := allComponents()
	for _, c := range all {
		if s, ok := c.(Substitute); ok && s.Takes(scope, name) {
			return c, nil
		}
	}
	if i := slices.IndexFunc(all, func(c Component) bool { return c.Name() == name.Component }); i >= 0 {
		return all[i], nil
	}
	err := &EventError{Event: name.String(), Err: ErrUnknownEvent}
	if name.Component == "ebpf" {
		err.Remedy = `import _ "github.com/sdekit/sdekit/papi/ebpf"`
	}
	return nil, err
}

func openMeters(scope Scope, names []Name) (*meters, error) {
	m := &meters{count: len(names)}
	var components []Component
	termsOf := map[string][]int{}
	for i, name := range names {
		c, err := componentFor(scope, name)
		if err == nil && name.Optional && name.Component != "sde" {
			// An sde event can appear later; others are tried now. Keeping the
			// trial open lets the real meter share whatever it had to load.
			var trial Meter
			if trial, err = c.Open(scope, []Name{name}); err == nil {
				defer trial.Close()
			}
		}
		switch {
		case err != nil && name.Optional:
			m.parts = append(m.parts, part{absentMeter{err}, []int{i}})
		case err != nil:
			return nil, withSuggestion(err)
		default:
			if termsOf[c.Name()] == nil {
				components = append(components, c)
			}
			termsOf[c.Name()] = append(termsOf[c.Name()], i)
		}
	}
	for _, c := range components {
		terms := termsOf[c.Name()]
		own := make([]Name, len(terms))
		for i, term := range terms {
			own[i] = names[term]
		}
		meter, err := c.Open(scope, own)
		if err != nil {
			_ = m.close() // the first error is the one to report
			return nil, withSuggestion(err)
		}
		m.parts = append(m.parts, part{meter, terms})
	}
	return m, nil
}

func (m *meters) start() error {
	for i, p := range m.parts {
		if err := p.Start(); err != nil {
			for _, started := range m.parts[:i] {
				started.Stop(make([]Value, len(started.terms)))
			}
			return err
		}
	}
	return nil
}

// collect applies one of Meter's reading methods to every part. It needs room
// for twice the terms, and returns the half that holds them.
func (m *meters) collect(read func(Meter, []Value), room []Value) []Value {
	terms, scratch := room[:m.count], room[m.count:]
	// Parts are read in reverse, so that none counts the start or stop of one started earlier.
	for _, p := range slices.Backward(m.parts) {
		read(p.Meter, scratch[:len(p.terms)])
		for i, term := range p.terms {
			terms[term] = scratch[i]
		}
	}
	return terms
}

// locate returns the meter of a term, and the term's index there.
func (m *meters) locate(term int) (Meter, int) {
	for _, p := range m.parts {
		if i, found := slices.BinarySearch(p.terms, term); found {
			return p.Meter, i
		}
	}
	panic("papi: a term has no meter")
}

func (m *meters) close() error {
	var errs []error
	for _, p := range m.parts {
		errs = append(errs, p.Close())
	}
	return errors.Join(errs...)
}

// An absentMeter stands for an optional event that cannot be counted.
type absentMeter struct{ reason error }

func (absentMeter) Start() error           { return nil }
func (a absentMeter) Read(values []Value)  { values[0] = InvalidValue(a.reason) }
func (a absentMeter) Reset(values []Value) { a.Read(values) }
func (a absentMeter) Stop(values []Value)  { a.Read(values) }
func (absentMeter) Close() error           { return nil }
