// Package agent measures the program that it is in, as the environment says, and
// answers sdectl while the program runs. One line at the top of main is all it needs:
//
//	defer agent.Start().Stop()
//
// These variables choose what is written:
//
//	SDE_EVENTS  events and patterns to total, for the process and each region
//	SDE_SAMPLE  events to profile, each with @PERIOD or @RATEHz
//	SDE_TRACE   1 to trace regions, flows and barriers
//	SDE_OUTPUT  where each process makes its folder; sde-output by default
//
// Without the first three, it only waits on a Unix socket for its own user or
// root. A bad setting is reported once on standard error, and the rest goes on.
// See docs/agent.md.
package agent

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/agent/internal/pace"
	"github.com/sdekit/sdekit/agent/internal/recording"
	"github.com/sdekit/sdekit/agent/internal/serve"
	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/papi"
)

// stopLimit is longer than the server gives a client that does not read.
const stopLimit = 6 * time.Second

// An Agent measures until Stop.
type Agent struct {
	stopped  atomic.Bool
	stopping chan struct{}
	running  sync.WaitGroup
	finish   sync.Once
}

var (
	starting sync.Mutex
	current  *Agent
)

// Start starts the agent, or returns the one that is running. Libraries may
// declare their events before or after it.
func Start() *Agent {
	starting.Lock()
	defer starting.Unlock()
	if current != nil && !current.stopped.Load() {
		return current
	}
	a := &Agent{stopping: make(chan struct{})}
	for _, o := range startOutputs(readSettings()) {
		a.keep(o)
	}
	server, err := serve.Listen(map[string]serve.Handler{wire.Record: recording.Serve})
	if err == nil {
		a.keep(&output{finish: func() { _ = server.Close() }}) // the program is ending either way
	} else if !errors.Is(err, papi.ErrUnsupported) {
		warn("sdectl cannot reach this process: %v", err)
	}
	current = a
	return a
}

// keep gives each output a goroutine, so that one that is stuck holds up no other.
func (a *Agent) keep(o *output) {
	a.running.Go(func() {
		if o.refresh != nil {
			pace.Repeat(a.stopping, o.refresh)
		}
		<-a.stopping
		o.finish()
	})
}

// Stop writes the files for the last time and switches everything off. It returns
// within six seconds, whatever callbacks, clients and disks do. Any number of
// goroutines may call it, and all wait for the files. On nil it does nothing.
func (a *Agent) Stop() {
	if a == nil || a.stopping == nil {
		return
	}
	a.finish.Do(func() {
		a.stopped.Store(true)
		close(a.stopping)
		finished := make(chan struct{})
		go func() { a.running.Wait(); close(finished) }()
		select {
		case <-finished:
		case <-time.After(stopLimit):
			warn("gave up after %v; some files are as of their last refresh", stopLimit)
		}
	})
}
