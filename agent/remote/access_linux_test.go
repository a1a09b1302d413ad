//go:build !sdeoff

package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

	"github.com/sdekit/sdekit/agent/internal/serve"
	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/sde"
)

func TestAnotherUserCannotConnect(t *testing.T) {
	const owner, other = 61001, 61002
	pid := startHost(t, owner).Process.Pid
	play(t, other, "dial", pid).expect("not permitted")
	play(t, other, "unchecked", pid).expect("not permitted")
	play(t, owner, "dial", pid).expect("<nil>")
	play(t, owner, "unchecked", pid).expect("<nil>")
	play(t, 0, "dial", pid).expect("<nil>")
}

func TestATakenAddressIsNotTrustedAndStopsNoAgent(t *testing.T) {
	host := play(t, 0, "host", 0).expect("waiting")
	pid := host.Process.Pid
	squatter := must(net.Listen("unix", wire.Address(pid)))
	defer squatter.Close()
	if _, err := Dial(pid); !errors.Is(err, ErrNoAgent) || !strings.Contains(err.Error(), "defer agent.Start().Stop()") {
		t.Fatal(err)
	}
	socket := must(squatter.Accept())
	defer socket.Close()
	if sent := must(io.ReadAll(socket)); len(sent) > 0 {
		t.Errorf("the client sent %q to another process", sent)
	}
	host.next("listening")
	client := must(Dial(pid))
	if events := must(client.Events(t.Context(), "sde:::host::*")); len(events) != 1 {
		t.Errorf("got %v", events)
	}
	client.born = "1" // as if the id now belonged to a later process
	if _, err := client.Events(t.Context()); !errors.Is(err, ErrNoAgent) {
		t.Errorf("a reused id: %v", err)
	}
	host.kill()
	if _, err := Dial(pid); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("after its end: %v", err)
	}
}

func TestAKilledClientLeavesNoSetRunning(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would close a leaked set
	serveHere(t, nil)
	lib := sde.NewLibrary("watched")
	lib.Counter("n").Inc()
	client := play(t, 0, "count", os.Getpid()).expect("<nil>")
	lib.Close()
	// A closed event can be declared as another kind only when no set has it.
	watched := func() bool {
		lib := sde.NewLibrary("watched")
		defer lib.Close()
		lib.Gauge("n")
		return lib.Err() != nil
	}
	if !watched() {
		t.Fatal("the client's set is not running")
	}
	client.kill()
	eventually(t, "the set is closed", func() bool { return !watched() })
}

func TestBadRequestsGetAnError(t *testing.T) {
	client := serveHere(t, map[string]serve.Handler{"panic": func(context.Context, *serve.Call) error { panic("boom") }})
	for want, request := range map[string]wire.Request{
		"panicked: boom":        {Version: wire.Version, Name: "panic"},
		"does not know":         {Version: wire.Version, Name: "dance"},
		"and the client 99":     {Version: 99, Name: wire.Hello},
		"over the limit":        {Name: strings.Repeat("x", wire.MaxRequestBytes)},
		"only sde and go":       {Version: wire.Version, Name: wire.Count, Args: []byte(`{"Events":["perf::cycles"]}`)},
		"1024 events or patter": {Version: wire.Version, Name: wire.Events, Args: []byte(`{"Patterns":["` + strings.Repeat("a,", 1025) + `"]}`)},
	} {
		conn := must(client.connect(t.Context()))
		_ = conn.Send(request) // the agent may hang up first
		if err := conn.Receive(new(any)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		conn.Close()
	}
}

func TestSilentClientsAreLimitedAndDropped(t *testing.T) {
	t.Parallel()
	client := must(Dial(startHost(t, 0).Process.Pid))
	eventually(t, "the agent is busy", func() bool {
		conn := must(client.connect(t.Context()))
		t.Cleanup(func() { conn.Close() })
		err := client.greet()
		return err != nil && strings.Contains(err.Error(), "busy")
	})
	eventually(t, "it answers again", func() bool { return client.greet() == nil })
}

func TestALauncherHoldsItsProgramUntilItIsDone(t *testing.T) {
	attached := make(chan int, 1)
	launcher := must(Launch(func(c *Client, err error) { attached <- must(c, err).PID() }))
	startHost(t, 0, launcher.Env()+"wrong").finish()
	host := startHost(t, 0, launcher.Env())
	if len(attached) != 1 || <-attached != host.Process.Pid {
		t.Error("the program was not the one met before it went on")
	}
	launcher.Close()
	startHost(t, 0, launcher.Env()).finish() // a launcher that is gone holds nothing
}
