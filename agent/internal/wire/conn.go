// Package wire is the protocol between an agent and its clients.
//
// A connection carries one request, and what that switches on lasts as long as
// the connection. Each side sends frames: a byte for the kind, the payload's
// length as four big-endian bytes, and the payload. The client's first frame is a
// [Request]. Then either side may send JSON messages, and the agent raw bytes too.
// The agent's last frame says that the request is done, or why it failed.
package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// Version changes when an old peer would misread a message.
const Version = 2

// Limits on the payload of one frame.
const (
	MaxRequestBytes = 1 << 20  // from a client
	MaxReplyBytes   = 64 << 20 // from an agent
)

// Patience is how long a frame may take to be sent, and a prompt answer to come.
const Patience = 10 * time.Second

const (
	messageFrame = 'M'
	bytesFrame   = 'B'
	failedFrame  = 'F'
	doneFrame    = 'D'

	headerBytes = 5
)

// ErrGone means that the connection ended before the request did.
var ErrGone = errors.New("the connection ended early")

// A Request opens a connection.
type Request struct {
	Version int
	Name    string
	Args    json.RawMessage `json:",omitempty"`
}

// A Conn is one end of a connection. Any goroutines may send while one receives.
type Conn struct {
	socket  net.Conn
	sending sync.Mutex

	in      *bufio.Reader
	limit   uint32
	kind    byte // of the frame in hand; 0 if there is none
	payload bytes.Buffer
}

// NewConn returns a connection that refuses frames of more than limit bytes.
func NewConn(socket net.Conn, limit uint32) *Conn {
	return &Conn{socket: socket, in: bufio.NewReader(socket), limit: limit}
}

// Close ends the connection, and any call that waits on it.
func (c *Conn) Close() error { return c.socket.Close() }

// Within bounds the time for all receiving from now on. Zero lifts the bound.
func (c *Conn) Within(limit time.Duration) {
	var deadline time.Time
	if limit > 0 {
		deadline = time.Now().Add(limit)
	}
	_ = c.socket.SetReadDeadline(deadline) // if it is closed, receiving says so
}

func (c *Conn) send(kind byte, payload []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(Patience)) // if it is closed, writing says so
	frame := net.Buffers{binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(payload))), payload}
	_, err := frame.WriteTo(c.socket)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		c.socket.Close() // nothing can follow half a frame
	}
	return err
}

func (c *Conn) sendJSON(kind byte, message any) error {
	payload, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.send(kind, payload)
}

// Ask sends the request.
func (c *Conn) Ask(name string, args any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	if len(encoded) > MaxRequestBytes-1024 {
		return fmt.Errorf("a request may have %d bytes at most", MaxRequestBytes-1024)
	}
	return c.Send(Request{Version, name, encoded})
}

// Send sends a message as JSON.
func (c *Conn) Send(message any) error { return c.sendJSON(messageFrame, message) }

// Write sends raw bytes.
func (c *Conn) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, 256<<10) {
		if err := c.send(bytesFrame, chunk); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

// Finish sends the last frame, with the request's error if it has one.
func (c *Conn) Finish(failure error) error {
	if failure != nil {
		return c.sendJSON(failedFrame, EncodeError(failure))
	}
	return c.send(doneFrame, nil)
}

// fill takes a frame in hand, and returns the request's outcome if it is the last.
func (c *Conn) fill() error {
	if c.kind == 0 {
		if err := c.readFrame(); err != nil {
			return err
		}
	}
	switch c.kind {
	case doneFrame:
		return io.EOF
	case failedFrame:
		var failure Error
		if err := json.Unmarshal(c.payload.Bytes(), &failure); err != nil {
			return err
		}
		return failure.Decode()
	}
	return nil
}

func (c *Conn) readFrame() error {
	var header [headerBytes]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return gone(err)
	}
	kind, size := header[0], binary.BigEndian.Uint32(header[1:])
	if kind != messageFrame && kind != bytesFrame && kind != failedFrame && kind != doneFrame {
		return fmt.Errorf("this is not the agent's protocol: a frame begins with %q", kind)
	}
	if size > c.limit {
		return fmt.Errorf("a frame of %d bytes is over the limit of %d", size, c.limit)
	}
	// Memory grows with the bytes that come, not with the size that is claimed.
	c.payload.Reset()
	if _, err := io.CopyN(&c.payload, c.in, int64(size)); err != nil {
		return gone(err)
	}
	c.kind = kind
	return nil
}

// gone keeps a connection that was cut from looking like [io.EOF], a proper end.
func gone(err error) error {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Errorf("no answer came in time: %w", err)
	}
	return ErrGone
}

// Receive decodes the next message. After the last it returns [io.EOF], or the
// error that the request failed with.
func (c *Conn) Receive(message any) error {
	if err := c.fill(); err != nil {
		return err
	}
	if c.kind != messageFrame {
		return errors.New("raw bytes came in place of a message")
	}
	c.kind = 0
	return json.Unmarshal(c.payload.Bytes(), message)
}

// Read receives raw bytes. It returns [io.EOF] at a message, which Receive then
// takes, and otherwise ends as Receive does.
func (c *Conn) Read(p []byte) (int, error) {
	for {
		if err := c.fill(); err != nil {
			return 0, err
		}
		if c.kind != bytesFrame {
			return 0, io.EOF
		}
		if c.payload.Len() > 0 {
			return c.payload.Read(p)
		}
		c.kind = 0
	}
}
