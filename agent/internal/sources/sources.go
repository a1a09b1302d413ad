// Package sources opens events that libraries may not have declared yet.
package sources

import (
	"errors"
	"strings"

	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
)

// A Check says why one item of a list cannot be used in some way, if it cannot.
type Check func(item string) error

// Countable is the Check for event sets.
func Countable(item string) error {
	set, err := papi.NewEventSet(papi.Process, item)
	if err != nil {
		return err
	}
	return set.Close()
}

// Sampleable is the Check for the sampler.
func Sampleable(item string) error {
	s, err := Sample([]string{item})
	if err != nil {
		return err
	}
	return s.Stop()
}

// Sample starts a sampler of the items.
func Sample(items []string) (*sampler.Sampler, error) {
	options, err := sampler.ParseSources(strings.Join(items, ","))
	if err != nil {
		return nil, err
	}
	return sampler.Start(options...)
}

// Awaited remembers the items that were admitted before their events were declared.
type Awaited struct{ checks []func() error }

// Admit returns the item in a spelling that passes the check, which for one
// that is not declared yet is as an optional event.
func (a *Awaited) Admit(item string, check Check) (string, error) {
	err := check(item)
	marked, events := eventlist.Await(item)
	if !errors.Is(err, papi.ErrUnknownEvent) || len(events) == 0 {
		return item, err
	}
	if err := check(marked); err != nil {
		return item, err
	}
	a.checks = append(a.checks, func() error {
		err := check(item)
		if e, ok := errors.AsType[*papi.EventError](err); ok && errors.Is(e, papi.ErrUnknownEvent) && cameAndWent(e.Event) {
			return nil
		}
		return err
	})
	return marked, nil
}

// Faults says which of the items never came to pass their check. It must be
// called while their events are still open.
func (a *Awaited) Faults() (faults []error) {
	for _, check := range a.checks {
		if err := check(); err != nil {
			faults = append(faults, err)
		}
	}
	return faults
}

// cameAndWent recognises a level whose library has closed.
func cameAndWent(event string) bool {
	name, err := papi.ParseName(event)
	if err != nil {
		return false
	}
	view := registry.Open(name.Library, name.Event, nil)
	defer view.Close()
	_, err = view.Check()
	return err != nil && view.Spec() != nil
}
