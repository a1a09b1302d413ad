//go:build !sdeoff

package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sdekit/sdekit/agent/internal/serve"
	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sde"
)

const roleVariable = "REMOTE_TEST_ROLE"

// roles are the programs that the test binary can be. Each prints a line, and ends with its input.
var roles = map[string]func(pid int){
	"host": func(int) {
		hits := sde.NewLibrary("host").Counter("hits")
		hits.Add(3)
		fmt.Println("waiting")
		in := bufio.NewScanner(os.Stdin)
		in.Scan()
		defer must(serve.Listen(nil)).Close()
		for fmt.Println("listening"); in.Scan(); fmt.Println("added") {
			hits.Add(10)
		}
	},
	"dial": func(pid int) { _, err := Dial(pid); fmt.Println(err) },
	// unchecked is a client that leaves all checking to the agent.
	"unchecked": func(pid int) {
		conn := wire.NewConn(must(net.Dial("unix", wire.Address(pid))), wire.MaxReplyBytes)
		_ = conn.Ask(wire.Events, wire.Query{}) // the agent may have hung up
		fmt.Println(conn.Receive(new(wire.Event)))
	},
	"count": func(pid int) {
		set := must(NewEventSet(pid, "sde:::watched::n"))
		defer set.Close()
		fmt.Println(set.Start())
		must(io.ReadAll(os.Stdin))
	},
}

// This runs in place of the tests, as a TestMain would.
func init() {
	if name, argument, ok := strings.Cut(os.Getenv(roleVariable), " "); ok {
		roles[name](must(strconv.Atoi(argument)))
		os.Exit(0)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

type child struct {
	*exec.Cmd
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Reader
}

// play starts a role, as the user uid unless that is 0.
func play(t *testing.T, uid uint32, role string, pid int, env ...string) child {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, "/proc/self/exe")
	cmd.Env = append(env, fmt.Sprint(roleVariable, "=", role, " ", pid), "GORACE=atexit_sleep_ms=0")
	if cmd.Stderr = os.Stderr; uid != 0 {
		if os.Geteuid() != 0 {
			testenv.Missing(t, "starting programs as other users needs root")
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
	}
	c := child{cmd, t, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	t.Cleanup(func() { cancel(); _ = cmd.Wait() }) // it is killed
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c child) expect(want string) child {
	c.t.Helper()
	if line, err := c.out.ReadString('\n'); !strings.Contains(line, want) {
		c.t.Fatalf("read %q, %v; want %q", line, err, want)
	}
	return c
}

// next has a host take its next step.
func (c child) next(want string) child {
	c.t.Helper()
	fmt.Fprintln(c.in)
	return c.expect(want)
}

func (c child) finish() {
	c.t.Helper()
	if err := cmp.Or(c.in.Close(), c.Wait()); err != nil {
		c.t.Fatal(err)
	}
}

func (c child) kill() {
	c.t.Helper()
	if _, killed := errors.AsType[*exec.ExitError](cmp.Or(c.Process.Kill(), c.Wait())); !killed {
		c.t.Fatal("it was not killed")
	}
}

func startHost(t *testing.T, uid uint32, env ...string) child {
	t.Helper()
	return play(t, uid, "host", 0, env...).expect("waiting").next("listening")
}

// serveHere makes the test's own process the host.
func serveHere(t testing.TB, extra map[string]serve.Handler) *Client {
	server := must(serve.Listen(extra))
	t.Cleanup(func() { server.Close() })
	return must(Dial(os.Getpid()))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never: ", what)
		}
	}
}
