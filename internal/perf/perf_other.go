//go:build !linux

package perf

import "runtime"

// Probe says that the event is unsupported.
func (e Event) Probe() (Event, error) {
	return e, unsupported("perf events are a feature of Linux, not of "+runtime.GOOS,
		"use software-defined events or the Go runtime's, or run on Linux").about(e.Name)
}

// No plan can be made here, so the rest is never reached.

type plan struct {
	events []Event
	bounds []int
}

type counters struct{ complete bool }

func newPlan(_ Target, events []Event) (*plan, error) {
	_, err := events[0].Probe()
	return nil, err
}

func (*plan) source() source         { return nil }
func (*counters) read([]Count) error { return ErrUnsupported }

// CanAlarm is false.
func (*Set) CanAlarm(int, int64) bool { return false }

// Alarm is unsupported.
func (*Set) Alarm(int, int64, func(uint64)) (stop func(), err error) { return nil, ErrUnsupported }
