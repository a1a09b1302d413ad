package remote

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/papi"
)

// Follow is [Client.Events] over time. The agent looks for declarations about every
// millisecond and as each library closes, until it stops or end is called. end returns
// every description seen, oldest first, also if the process has died.
func (c *Client) Follow(patterns ...string) (end func() ([]papi.Event, error), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	conn, err := c.call(ctx, wire.Events, wire.Query{Patterns: wire.Texts(patterns), Follow: true})
	var events []papi.Event
	for err == nil {
		var e wire.Event
		conn.Within(wire.Patience)
		if err = conn.Receive(&e); e.Name == "" {
			break
		}
		events = append(events, e.Decode())
	}
	if err != nil {
		cancel()
		return nil, c.blame(err)
	}
	conn.Within(0)
	ended := make(chan error, 1)
	go func() {
		defer cancel()
		for {
			var e wire.Event
			if err := conn.Receive(&e); err != nil {
				ended <- err
				return
			}
			events = append(events, e.Decode())
		}
	}()
	return sync.OnceValues(func() ([]papi.Event, error) {
		conn.Within(wire.Patience)
		_ = conn.Send(wire.Stop) // it may have ended
		if err := <-ended; !errors.Is(err, io.EOF) && !errors.Is(err, wire.ErrGone) {
			return events, c.blame(err)
		}
		return events, nil
	}), nil
}
