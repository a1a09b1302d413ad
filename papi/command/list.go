package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/papi"
)

// killAfter is how long a command that [List] has asked to end may take.
const killAfter = 5 * time.Second

// List runs a command, and describes the sde and go events that it and its
// descendants declare, as [remote.Client.Follow] does. It relays signals as
// [Options.RelaySignals] says. If ctx ends first, the command is sent SIGTERM, and
// killed five seconds later. The error matches [remote.ErrNoAgent] if none ran.
func List(ctx context.Context, cmd *exec.Cmd, patterns ...string) ([]papi.Event, error) {
	var seen declarations
	launcher, err := remote.Launch(func(client *remote.Client, err error) { seen.follow(client, err, patterns) })
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Environ(), launcher.Env())
	err = errors.Join(runUntil(ctx, cmd, seen.end), launcher.Close())
	if seen.end(); err == nil && seen.events == nil && seen.err == nil {
		err = fmt.Errorf("%s (%v): %w", cmd.Args[0], cmd.ProcessState, remote.ErrNoAgent)
	}
	return slices.SortedFunc(maps.Values(seen.events), func(a, b papi.Event) int { return cmp.Compare(keyOf(a), keyOf(b)) }), cmp.Or(err, seen.err)
}

func runUntil(ctx context.Context, cmd *exec.Cmd, beforeEnding func()) error {
	relay := newRelay(true)
	defer relay.stop()
	if err := relay.start(cmd); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }() // one that fails has declared events all the same
	var kill <-chan time.Time
	for over := ctx.Done(); ; {
		select {
		case signal := <-relay.caught:
			relay.pass(signal, cmd.Process)
		case <-over:
			beforeEnding()
			_ = cmd.Process.Signal(syscall.SIGTERM) // it may have exited
			over, kill = nil, time.After(killAfter)
		case <-kill:
			_ = cmd.Process.Kill() // it may have exited
		case <-exited:
			return nil
		}
	}
}

// declarations gathers what several agents report.
type declarations struct {
	mu     sync.Mutex
	ends   []func() ([]papi.Event, error)
	events map[string]papi.Event // nil until an agent has reported
	err    error
}

func (d *declarations) follow(client *remote.Client, err error, patterns []string) {
	var end func() ([]papi.Event, error)
	if err == nil {
		end, err = client.Follow(patterns...)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err = cmp.Or(d.err, err); err == nil {
		d.ends = append(d.ends, end)
	}
}

func (d *declarations) end() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, end := range d.ends {
		events, err := end()
		if d.err = cmp.Or(d.err, err); d.events == nil {
			d.events = map[string]papi.Event{}
		}
		for _, e := range events {
			earlier := d.events[keyOf(e)]
			e.Labels = slices.Compact(slices.Sorted(slices.Values(append(e.Labels, earlier.Labels...))))
			e.Writable = e.Writable || earlier.Writable
			d.events[keyOf(e)] = e
		}
	}
	d.ends = nil
}

// keyOf keeps a refused declaration apart from the event that it conflicts with.
func keyOf(e papi.Event) string {
	if e.Err == nil {
		return e.Name
	}
	return e.Name + "\x00" + e.Err.Error()
}
