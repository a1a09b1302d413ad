package command

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/signal"
)

// A relay catches this process's signals for the command.
type relay struct {
	caught     chan os.Signal
	last       os.Signal
	askedToEnd bool
}

func newRelay(on bool) *relay {
	r := &relay{caught: make(chan os.Signal, 2*len(relayed))}
	for _, s := range relayed {
		// Under nohup, say, the command must inherit the signal as ignored.
		if on && !signal.Ignored(s) {
			signal.Notify(r.caught, s)
		}
	}
	return r
}

func (r *relay) record(s os.Signal) { r.last, r.askedToEnd = s, r.askedToEnd || asksToEnd(s) }

// drain records the signals that are waiting, and returns them.
func (r *relay) drain() (signals []os.Signal) {
	for len(r.caught) > 0 {
		s := <-r.caught
		r.record(s)
		signals = append(signals, s)
	}
	return signals
}

// start starts the command and gives it the signals that came before it, which no terminal will.
func (r *relay) start(cmd *exec.Cmd) error {
	early := r.drain()
	if err := cmd.Start(); err != nil {
		return &StartError{cmd.Args[0], cmp.Or(errors.Unwrap(err), err)}
	}
	for _, s := range early {
		_ = cmd.Process.Signal(s) // it may have exited
	}
	return nil
}

func (r *relay) pass(s os.Signal, command *os.Process) {
	r.record(s)
	if !terminalSends(s, command.Pid) {
		_ = command.Signal(s) // it may have exited
	}
}

// stop returns the last signal caught.
func (r *relay) stop() os.Signal {
	signal.Stop(r.caught)
	r.drain()
	return r.last
}
