package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Limits on declarations.
const (
	MaxTextBytes = 4096 // of a name or a label's value
	MaxLabels    = 32
	maxProblems  = 100 // that one library remembers
)

// A Library is one instance's declarations.
type Library struct {
	name    string
	labels  Labels
	closing sync.Once

	// The rest is guarded by mu.
	sources  []*Source
	problems []problem
	refusal  error // why nothing more can be declared
}

type problem struct {
	event string
	err   error
}

var (
	errClosed = errors.New("the library is closed")
	troubled  = map[*Library]bool{} // open libraries that have problems
)

// NewLibrary starts an instance of the named library.
func NewLibrary(name string, labels Labels) *Library {
	l := &Library{name: name, labels: labels.With()}
	if l.refusal = errors.Join(checkName(name), checkLabels(l.labels)); l.refusal != nil {
		l.Reject("", l.refusal)
	}
	return l
}

// Name returns the library's name.
func (l *Library) Name() string { return l.name }

// Labels returns the instance's labels.
func (l *Library) Labels() Labels { return l.labels }

func checkName(name string) error {
	if name == "" {
		return errors.New("a name is empty")
	}
	if len(name) > MaxTextBytes {
		return fmt.Errorf("a name is longer than %d bytes", MaxTextBytes)
	}
	return nil
}

func checkLabels(labels Labels) error {
	if len(labels) > MaxLabels {
		return fmt.Errorf("there are more than %d labels", MaxLabels)
	}
	for i, label := range labels {
		switch err := checkName(label.Name); {
		case err != nil:
			return fmt.Errorf("label: %w", err)
		case label.Name == OverflowLabel.Name:
			return fmt.Errorf("the label %q is reserved", label.Name)
		case i > 0 && label.Name == labels[i-1].Name:
			return fmt.Errorf("the label %q is given twice", label.Name)
		case len(label.Value) > MaxTextBytes:
			return fmt.Errorf("the value of label %q is longer than %d bytes", label.Name, MaxTextBytes)
		}
	}
	return nil
}

// A Declaration asks for a source to be listed.
type Declaration struct {
	Spec
	Help   string
	Labels Labels // beside the library's
	Err    error  // what the caller has found wrong with it, if anything
}

// Declare lists s under the declared name and reports whether it could. Either
// way the source works.
func (l *Library) Declare(d Declaration, s *Source) bool {
	s.labels, s.start = l.labels, time.Now().UnixNano()
	if len(d.Labels) > 0 {
		s.labels = l.labels.With(d.Labels...)
	}
	mu.Lock()
	defer mu.Unlock()
	err := l.declare(&d, s)
	if err != nil {
		s.event, s.index = &Event{library: l.name, name: d.Name}, -1
		l.reject(d.Name, err)
	}
	return err == nil
}

func (l *Library) declare(d *Declaration, s *Source) error {
	if err := cmp.Or(l.refusal, d.Err, checkName(d.Name), checkLabels(s.labels)); err != nil {
		return err
	}
	spec := d.Spec
	if spec.Form == FormGroup {
		if err := l.checkGroup(&spec); err != nil {
			return err
		}
	}
	e := eventNamed(l.name, spec.Name)
	if err := e.define(&spec); err != nil {
		return err
	}
	if e.help == "" {
		e.help = d.Help
		forgetMemos()
	}
	if v, ok := s.data.(*Variable); ok {
		if shared := v.adopt(e); shared != nil {
			l.sources = append(l.sources, &shared.Source)
			return nil
		}
	}
	e.add(s)
	l.sources = append(l.sources, s)
	return nil
}

// Extend lists s as a series of a declared family. If that is not listed, nor is s.
func (l *Library) Extend(family, s *Source, labels Labels) {
	s.labels, s.start = l.labels.With(labels...), time.Now().UnixNano()
	mu.Lock()
	defer mu.Unlock()
	if family.index < 0 || l.refusal != nil {
		s.event, s.index = family.event, -1
		s.retired.Store(true)
		return
	}
	if slices.Contains(labels, OverflowLabel) {
		overflows[family.event] = append(overflows[family.event], s)
	}
	family.event.add(s)
	l.sources = append(l.sources, s)
}

// Check reports whether name can be used for something that is not an event,
// such as a region, and remembers why not.
func (l *Library) Check(name string, found error) bool {
	mu.Lock()
	defer mu.Unlock()
	err := cmp.Or(l.refusal, found, checkName(name))
	if err != nil {
		l.reject(name, err)
	}
	return err == nil
}

// Reject remembers a bad declaration.
func (l *Library) Reject(event string, err error) {
	mu.Lock()
	defer mu.Unlock()
	l.reject(event, err)
}

func (l *Library) reject(event string, err error) {
	if len(l.problems) < maxProblems {
		l.problems = append(l.problems, problem{event, err})
	}
	if !errors.Is(l.refusal, errClosed) {
		troubled[l] = true
	}
}

// Err returns the library's bad declarations.
func (l *Library) Err() error {
	mu.Lock()
	problems := slices.Clone(l.problems)
	mu.Unlock()
	errs := make([]error, len(problems))
	for i, p := range problems {
		errs[i] = fmt.Errorf("sde: library %.80q, event %.80q: %w", l.name, p.event, p.err)
		if p.event == "" {
			errs[i] = fmt.Errorf("sde: library %.80q: %w", l.name, p.err)
		}
	}
	return errors.Join(errs...)
}

// rejection returns why an open library's declaration of the event was refused, if one was.
func rejection(library, event string) error {
	for l := range troubled {
		for _, p := range l.problems {
			if l.name == library && p.event == event {
				return p.err
			}
		}
	}
	return nil
}

// Close retires the library's sources.
func (l *Library) Close() {
	l.closing.Do(func() {
		mu.Lock()
		l.announceClose()
		sources := l.sources
		l.sources, l.refusal = nil, errClosed
		delete(troubled, l)
		mu.Unlock()

		closeCallbacks(context.Background(), sources)
		for _, s := range sources {
			s.retire()
		}
	})
}
