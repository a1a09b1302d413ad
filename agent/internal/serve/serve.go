// Package serve answers requests on the agent's socket.
//
// # Commands that sdectl starts
//
// A launcher (remote.Launch) puts its address in its command's environment.
// [Listen] reports there once the socket answers, and returns when the launcher
// has made its requests, has died, or has taken ten seconds. So whatever the
// handlers need must be ready before Listen is called.
//
// [Server.Close] ends each handler's context and then waits, with the connection
// still open. A handler sends its last reading, or the rest of its file, then: a
// client that is gone makes that fail at once, and one that does not read holds
// the program for five seconds at most.
package serve

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/papi"
)

const (
	maxConnections = 32
	requestWait    = 2 * time.Second // for a new connection's request
	closeWait      = 5 * time.Second // for handlers to finish
)

// A Handler serves one request. Its context ends when the client goes or the
// server closes, and it must then undo whatever it switched on. Its error, or its
// panic, goes to the client.
type Handler func(ctx context.Context, call *Call) error

// A Server is the agent's end of the socket.
type Server struct {
	listener net.Listener
	handlers map[string]Handler
	slots    chan struct{}

	closing context.Context // ends the handlers
	cutting context.Context // ends the connections
	close   func() error
	running sync.WaitGroup
}

// Listen opens this process's socket, and serves the requests of package wire and
// the extra ones. On other systems than Linux its error is [papi.ErrUnsupported].
func Listen(extra map[string]Handler) (*Server, error) {
	if err := wire.Supported(); err != nil {
		return nil, err
	}
	address := wire.Address(os.Getpid())
	listener, err := net.Listen("unix", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		listener, err = net.Listen("unix", address+"/"+rand.Text())
	}
	if err != nil {
		return nil, err
	}
	s := &Server{listener: listener, slots: make(chan struct{}, maxConnections), handlers: map[string]Handler{
		wire.Hello:    func(context.Context, *Call) error { return nil },
		wire.Events:   listEvents,
		wire.Snapshot: snapshot,
		wire.Write:    write,
		wire.Count:    count,
	}}
	maps.Copy(s.handlers, extra)
	var endHandlers, cut context.CancelFunc
	s.closing, endHandlers = context.WithCancel(context.Background())
	s.cutting, cut = context.WithCancel(context.Background())
	s.close = sync.OnceValue(func() error {
		defer cut()
		err := listener.Close()
		endHandlers()
		s.awaitHandlers()
		return err
	})
	s.running.Go(func() { wire.Accept(listener, s.admit) })
	awaitLauncher()
	return s, nil
}

// Close stops listening, and lets the handlers finish. It may be called again, or on nil.
func (s *Server) Close() error {
	if s == nil {
		return nil
	}
	return s.close()
}

func (s *Server) awaitHandlers() {
	finished := make(chan struct{})
	go func() { s.running.Wait(); close(finished) }()
	select {
	case <-finished:
	case <-time.After(closeWait):
	}
}

// admit reads nothing from a stranger, and gives one neither a slot nor a goroutine.
func (s *Server) admit(socket net.Conn) {
	conn := wire.NewConn(socket, wire.MaxRequestBytes)
	refusal := fmt.Errorf("%w: the agent answers only its own user and root, in its own container", papi.ErrNotPermitted)
	if peer, err := wire.PeerOf(socket); err == nil && peer.Trusted() {
		select {
		case s.slots <- struct{}{}:
			s.running.Go(func() {
				defer func() { <-s.slots }()
				s.serve(conn)
			})
			return
		default:
			refusal = fmt.Errorf("the agent is busy: it serves %d requests at a time", maxConnections)
		}
	}
	_ = conn.Finish(refusal) // it fits in an empty socket, so this never waits
	conn.Close()
}

func (s *Server) serve(conn *wire.Conn) {
	defer conn.Close()
	defer context.AfterFunc(s.cutting, func() { conn.Close() })()
	err := errors.New("the agent's handler did not return")
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the agent's handler panicked: %v", cause)
		}
		_ = conn.Finish(err) // the client may be gone
	}()
	err = s.dispatch(conn)
}

func (s *Server) dispatch(conn *wire.Conn) error {
	var request wire.Request
	conn.Within(requestWait)
	asked := context.AfterFunc(s.closing, func() { conn.Close() }) // a silent client must not delay Close
	err := conn.Receive(&request)
	asked()
	conn.Within(0)
	handler := s.handlers[request.Name]
	switch {
	case err != nil:
		return fmt.Errorf("bad request: %w", err)
	case request.Version != wire.Version:
		return fmt.Errorf("%w: the agent speaks version %d of the protocol and the client %d; build both from one release", papi.ErrUnsupported, wire.Version, request.Version)
	case handler == nil:
		return fmt.Errorf("%w: the agent does not know the request %.80q", papi.ErrUnsupported, request.Name)
	}
	ctx, cancel := context.WithCancel(s.closing)
	defer cancel()
	call := &Call{conn: conn, args: request.Args, messages: make(chan json.RawMessage, maxUnread)}
	go func() { defer cancel(); call.listen() }()
	return handler(ctx, call)
}

// awaitLauncher ignores every failure: the program runs whether it is watched or not.
func awaitLauncher() {
	address, secret, launched := strings.Cut(os.Getenv(wire.LauncherVariable), " ")
	if !launched || !strings.HasPrefix(address, "@sdekit/") {
		return
	}
	socket, err := net.DialTimeout("unix", address, wire.Patience)
	if err != nil {
		return
	}
	conn := wire.NewConn(socket, wire.MaxRequestBytes)
	defer conn.Close()
	if peer, err := wire.PeerOf(socket); err == nil && peer.Trusted() && conn.Send(secret) == nil {
		conn.Within(wire.Patience)
		_ = conn.Receive(new(json.RawMessage)) // it ends as the launcher hangs up
	}
}
