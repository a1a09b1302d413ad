// Package remote reads the events of another process, through the agent that runs
// in it. It needs Linux, and the process's own user or root.
package remote

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/papi"
)

// ErrNoAgent means that the process does not run the agent, or no longer does.
var ErrNoAgent = errors.New(`it runs no agent; add "defer agent.Start().Stop()" to its main, from github.com/sdekit/sdekit/agent`)

// A Client makes requests of one process. It holds no connection between them, so
// it needs no closing, and is safe for concurrent use.
type Client struct {
	pid     int
	born    string // tells the process from a later one with its id
	address string
}

// PID returns the process's id.
func (c *Client) PID() int { return c.pid }

// call opens a connection and sends its request. The connection is closed when ctx
// ends, which the caller must see to.
func (c *Client) call(ctx context.Context, name string, args any) (*wire.Conn, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	// If the agent has hung up already, receiving tells why.
	if err := conn.Ask(name, args); err != nil && !isSocketError(err) {
		return nil, err
	}
	return conn, nil
}

// ask makes a request that is answered promptly, and returns its messages.
func ask[T any](ctx context.Context, c *Client, name string, args any) ([]T, error) {
	return askWith[T](ctx, c, name, args, func(conn *wire.Conn) func(any) error { return conn.Receive })
}

func askWith[T any](ctx context.Context, c *Client, name string, args any, decoder func(*wire.Conn) func(any) error) (all []T, err error) {
	request, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, err := c.call(request, name, args)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), c.blame(err))
	}
	for decode := decoder(conn); err == nil; {
		var message T
		conn.Within(wire.Patience)
		if err = decode(&message); err == nil {
			all = append(all, message)
		}
	}
	if errors.Is(err, io.EOF) {
		return all, nil
	}
	return nil, cmp.Or(ctx.Err(), c.blame(err))
}

// blame names the process in an error that names no event.
func (c *Client) blame(err error) error {
	if _, named := errors.AsType[*papi.EventError](err); named || err == nil {
		return err
	}
	return fmt.Errorf("process %d: %w", c.pid, err)
}

// Events describes the process's sde and go events that match any of the patterns,
// or all if there is none. A declaration that was refused is an event with an Err.
func (c *Client) Events(ctx context.Context, patterns ...string) ([]papi.Event, error) {
	events, err := ask[wire.Event](ctx, c, wire.Events, wire.Query{Patterns: wire.Texts(patterns)})
	return sortEvents(wire.Each(events, wire.Event.Decode)), err
}

func sortEvents(events []papi.Event) []papi.Event {
	slices.SortStableFunc(events, func(a, b papi.Event) int { return cmp.Compare(a.Name, b.Name) })
	return events
}

// Snapshot is [papi.Snapshot] in the process. A CountingSet's keys stay there, so
// [papi.Point.Top] finds none.
func (c *Client) Snapshot(ctx context.Context, patterns ...string) (metrics []papi.Metric, err error) {
	batches, err := askWith[[]wire.Metric](ctx, c, wire.Snapshot, wire.Query{Patterns: wire.Texts(patterns)},
		func(conn *wire.Conn) func(any) error { return gob.NewDecoder(conn).Decode })
	for _, part := range slices.Concat(batches...) {
		m := part.Decode(papi.PID(c.pid))
		if last := len(metrics) - 1; last >= 0 && metrics[last].Name == m.Name {
			metrics[last].Points = append(metrics[last].Points, m.Points...)
		} else {
			metrics = append(metrics, m)
		}
	}
	return metrics, err
}

// Write sets an event, which must match exactly one variable that its library
// declared with sde.Writable.
func (c *Client) Write(ctx context.Context, event string, value int64) error {
	_, err := ask[struct{}](ctx, c, wire.Write, wire.Assignment{Event: wire.Text(event), Value: value})
	return err
}
