//go:build !linux

package perf

import "github.com/sdekit/sdekit/internal/stacks"

// Sample is unsupported.
func Sample(_ Target, event Event, _ Cadence, _ stacks.Sink) (stacks.Stream, error) {
	_, err := event.Probe()
	return nil, err
}
