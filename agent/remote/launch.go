package remote

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"sync"

	"github.com/sdekit/sdekit/agent/internal/wire"
)

// A Launcher meets the agents of a command and its descendants as they start.
type Launcher struct {
	listener net.Listener
	secret   string
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// Launch returns a launcher whose [Launcher.Env] goes into a command's environment.
// It calls attach, on a goroutine of its own, for each process that then reaches
// agent.Start, with the outcome of [Dial]. The process waits there until attach
// returns, this process dies, or ten seconds pass.
func Launch(attach func(*Client, error)) (*Launcher, error) {
	if err := wire.Supported(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", "@sdekit/launcher/"+rand.Text())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l := &Launcher{listener: listener, secret: rand.Text(), cancel: cancel}
	l.running.Go(func() {
		wire.Accept(listener, func(socket net.Conn) {
			l.running.Go(func() { l.meet(ctx, socket, attach) })
		})
	})
	return l, nil
}

// Env returns the variable, as NAME=VALUE, that leads agents to the launcher.
func (l *Launcher) Env() string {
	return wire.LauncherVariable + "=" + l.listener.Addr().String() + " " + l.secret
}

// meet asks for the secret because anyone can see the address.
func (l *Launcher) meet(ctx context.Context, socket net.Conn, attach func(*Client, error)) {
	conn := wire.NewConn(socket, 256)
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	conn.Within(wire.Patience)
	var secret string
	peer, err := wire.PeerOf(socket)
	if err == nil && conn.Receive(&secret) == nil && subtle.ConstantTimeCompare([]byte(secret), []byte(l.secret)) == 1 {
		attach(Dial(peer.PID))
	}
}

// Close stops meeting agents, and waits for the calls of attach.
func (l *Launcher) Close() error {
	err := l.listener.Close()
	l.cancel()
	l.running.Wait()
	return err
}
