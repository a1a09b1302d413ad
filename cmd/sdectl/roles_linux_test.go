package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf/perftest"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

// self can be run even by a user who may not enter the binary's directory.
var self = fmt.Sprintf("/proc/%d/exe", os.Getpid())

// roles are the programs that the test binary can be, by its first argument.
var roles = map[string]func(){
	"sdectl":   main,
	"filtered": func() { forbidKernelEvents(); main() },
	"fault":    func() { perftest.Fault(argument()) },
	"sleep":    func() { fmt.Println("asleep"); time.Sleep(time.Duration(argument()) * time.Millisecond) },
	"listen":   listen,
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		os.Args = os.Args[1:]
		roles[os.Args[0]]()
		return
	}
	m.Run()
}

func argument() int {
	n, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	return n
}

// listen prints the signals that it gets, and exits with 7 at SIGTERM.
func listen() {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, unix.SIGINT, unix.SIGQUIT, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTERM)
	fmt.Println("ready")
	for s := range signals {
		if fmt.Println(s); s == unix.SIGTERM {
			os.Exit(7)
		}
	}
}

// forbidKernelEvents does to this process what a container's default profile does.
func forbidKernelEvents() {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_PERF_EVENT_OPEN, Jt: 1},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_BPF, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread() // both calls are about one thread
	err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if err != nil || errno != 0 {
		log.Fatal("cannot install a filter: ", err, errno)
	}
}

func needEvent(t *testing.T, event string) {
	t.Helper()
	if _, err := papi.Measure(papi.Children, func() {}, event); err != nil {
		testenv.Missing(t, "%v", err)
	}
}

// program returns a command in a session of its own, away from any terminal
// that the tests run in. It is killed with its descendants if it hangs.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	return cmd
}

func sdectl(t *testing.T, args ...string) *exec.Cmd {
	return program(t, self, append([]string{"sdectl"}, args...)...)
}

// finish runs cmd, which must exit with that status.
func finish(t *testing.T, cmd *exec.Cmd, status int) (stdout, stderr string) {
	t.Helper()
	var out, notes strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &notes
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s%s", cmd.Args, err, status, &out, &notes)
	}
	return out.String(), notes.String()
}

// csvOf runs a command of sdectl that must succeed.
func csvOf(t *testing.T, command string, args ...string) []row {
	t.Helper()
	out, _ := finish(t, sdectl(t, append([]string{command, "--format=csv"}, args...)...), 0)
	return parseCSV(t, out)
}

func (r row) number(t *testing.T, column string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		t.Fatalf("%s is no number in %v", column, r)
	}
	return x
}

// A conversation is a running program whose output is read line by line.
type conversation struct {
	*exec.Cmd
	t   *testing.T
	out *bufio.Reader
}

func converse(t *testing.T, cmd *exec.Cmd) conversation {
	t.Helper()
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := cmp.Or(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	return conversation{cmd, t, bufio.NewReader(out)}
}

func (c conversation) expect(prefix string) {
	c.t.Helper()
	if line, err := c.out.ReadString('\n'); !strings.HasPrefix(line, prefix) {
		c.t.Fatalf("read %q, %v; want %q", line, err, prefix)
	}
}

func (c conversation) send(s os.Signal) {
	c.t.Helper()
	if err := c.Process.Signal(s); err != nil {
		c.t.Fatal(err)
	}
}

// end returns the rest of the output. The program must end as described.
func (c conversation) end(state string) string {
	c.t.Helper()
	rest, readErr := io.ReadAll(c.out)
	if err := errors.Join(readErr, c.Wait()); c.ProcessState.String() != state {
		c.t.Fatalf("got %v, want %s\n%s", err, state, rest)
	}
	return string(rest)
}
