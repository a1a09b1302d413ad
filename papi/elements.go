package papi

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/sdekit/sdekit/internal/collect"
	"github.com/sdekit/sdekit/internal/registry"
)

// ErrIncomplete comes with the result of [Elements], [Quantile] or [Counts] when
// the event had reached its limit and dropped something.
var ErrIncomplete = errors.New("incomplete")

// Elements returns a copy of a Series' elements, in the order recorded. With
// several sources, one's follow another's.
func Elements[T any](event string) ([]T, error) {
	all, err := collections[T](event, registry.FormSeries)
	if err != nil {
		return nil, err
	}
	r := collect.ReadSeries[T](all...)
	return r.Elements(), incompleteUnless(r.Complete, event)
}

// Quantile returns element floor(q n), counted from 0, of a Series' n elements in sorted order.
func Quantile[T any](event string, q float64) (element T, err error) {
	if !(0 <= q && q <= 1) {
		return element, fmt.Errorf("papi: the quantile %v is not between 0 and 1", q)
	}
	all, err := collections[T](event, registry.FormSeries)
	if err != nil {
		return element, err
	}
	r := collect.ReadSeries[T](all...)
	if element, err = r.Quantile(q); err != nil {
		return element, &EventError{Event: event, Err: err}
	}
	return element, incompleteUnless(r.Complete, event)
}

// Counts returns a copy of a CountingSet's entries, added up over its sources.
func Counts[K comparable](event string) (map[K]int64, error) {
	all, err := collections[K](event, registry.FormCountingSet)
	if err != nil {
		return nil, err
	}
	counts, complete := collect.MergeCounts[K](all)
	return counts, incompleteUnless(complete, event)
}

func incompleteUnless(complete bool, event string) error {
	if complete {
		return nil
	}
	return &EventError{Event: event, Err: ErrIncomplete, Reason: "it reached its limit", Remedy: "declare it with a higher sde.Limit"}
}

func collections[T any](event string, form registry.Form) ([]registry.Collection, error) {
	name, err := ParseName(event)
	if err != nil {
		return nil, err
	}
	if name.Component != "sde" || name.Statistic != "" {
		return nil, &EventError{Event: event, Err: ErrBadName, Reason: fmt.Sprintf("it is not a %v", form)}
	}
	view, err := openDeclared(name)
	if err != nil {
		return nil, err
	}
	defer view.Close()
	spec, all := view.Collections()
	switch {
	case spec.Form != form:
		return nil, &EventError{Event: event, Err: fmt.Errorf("it is a %v, not a %v", spec.Form, form)}
	case spec.Element != reflect.TypeFor[T]():
		return nil, &EventError{Event: event, Err: fmt.Errorf("it holds %v, not %v", spec.Element, reflect.TypeFor[T]())}
	}
	return all, nil
}

// openDeclared returns a view of an sde event that exists.
func openDeclared(name Name) (*registry.View, error) {
	view := registry.Open(name.Library, name.Event, name.selector())
	if _, err := view.Check(); err != nil {
		view.Close()
		return nil, withSuggestion(&EventError{Event: name.String(), Err: err})
	}
	return view, nil
}
