package sde

import (
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Library is one instance of a library, and owns its events.
//
// Instances may share a name. Each then adds a source to the events that it
// declares, and readers see their total or pick by label.
type Library struct{ events *registry.Library }

// NewLibrary starts an instance of the named library. It takes [Label] options.
func NewLibrary(name string, options ...Option) *Library {
	if !rt.Enabled {
		return nil
	}
	s := collectOptions("library", labelOption, options)
	lib := &Library{registry.NewLibrary(name, s.Labels)}
	if s.Err != nil {
		lib.events.Reject("", s.Err)
	}
	return lib
}

// absent is constant under the sdeoff tag, so that the code after it is dropped.
func (lib *Library) absent() bool { return !rt.Enabled || lib == nil || lib.events == nil }

// Err returns the reasons why declarations were refused, or nil.
func (lib *Library) Err() error {
	if lib.absent() {
		return nil
	}
	return lib.events.Err()
}

// Close takes a last reading of the library's events and lets go of its
// variables and callbacks. It waits a second at most for callbacks, and none
// starts after it.
//
// What cumulative events have counted stays in their totals; the library's other
// sources vanish. Handles remain safe to use.
func (lib *Library) Close() {
	if !lib.absent() {
		lib.events.Close()
	}
}

// Group declares an event that combines others of this library, which are
// declared first: counters, gauges, pull events or groups, with one unit.
// Cumulative members contribute what they gained in the reader's interval.
func (lib *Library) Group(name string, op Op, members ...string) {
	if lib.absent() {
		return
	}
	d := registry.Declaration{
		Spec: registry.Spec{Name: name, Form: registry.FormGroup, Combine: registry.Op(op), Members: append([]string(nil), members...)},
		Help: op.describe(members),
		Err:  op.check(),
	}
	lib.events.Declare(d, new(registry.Source))
}
