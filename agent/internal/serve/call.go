package serve

import (
	"context"
	"encoding/json"

	"github.com/sdekit/sdekit/agent/internal/wire"
)

// maxUnread is how many messages a client may be ahead of its handler.
const maxUnread = 4

// A Call is a handler's end of its connection. Send and Write are safe for
// concurrent use, work after the handler's context has ended, and fail if the
// client does not read for [wire.Patience].
type Call struct {
	conn     *wire.Conn
	args     json.RawMessage
	messages chan json.RawMessage
}

// Args decodes the request's arguments.
func (c *Call) Args(args any) error { return json.Unmarshal(c.args, args) }

// Send sends a message as JSON.
func (c *Call) Send(message any) error { return c.conn.Send(message) }

// Write sends raw bytes.
func (c *Call) Write(p []byte) (int, error) { return c.conn.Write(p) }

// Receive decodes the client's next message, or returns ctx's error.
func (c *Call) Receive(ctx context.Context, message any) error {
	select {
	case raw := <-c.messages:
		return json.Unmarshal(raw, message)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// listen returns when the client has gone or broken the protocol. It never waits
// for the handler, so that it notices at once.
func (c *Call) listen() {
	for {
		var raw json.RawMessage
		if c.conn.Receive(&raw) != nil {
			return
		}
		select {
		case c.messages <- raw:
		default:
			return
		}
	}
}
