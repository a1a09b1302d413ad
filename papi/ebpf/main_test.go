//go:build linux && (amd64 || arm64)

package ebpf

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/papi"
)

const roleVariable = "SDEKIT_EBPF_ROLE"

// loadedAtStart is what importing the package left open.
var loadedAtStart []kernelObject

func TestMain(m *testing.M) {
	loadedAtStart = loadedBy(os.Getpid())
	role, argument, _ := strings.Cut(os.Getenv(roleVariable), " ")
	if role == "" {
		os.Exit(m.Run())
	}
	n, _ := strconv.Atoi(argument)
	if role == "holder" {
		holdEverything()
	}
	fmt.Println("ready")
	if role == "neighbour" {
		go makeNoise()
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
	plantCalls(n)
	if role == "parent" {
		if err := command("caller", n).Run(); err != nil {
			panic(err)
		}
	}
	os.Exit(0)
}

func makeNoise() {
	for {
		plantCalls(100)
		sleepInKernel(100 * time.Microsecond)
	}
}

// command returns this program in a role. At the end of its input, it plants n calls.
func command(role string, n int) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe")
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%s %d", roleVariable, role, n), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}

// launch returns once the command is ready. finish ends its input and waits for it.
func launch(t *testing.T, cmd *exec.Cmd) (finish func()) {
	t.Helper()
	input, err := cmd.StdinPipe()
	check(t, err)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	finish = func() { _, _ = input.Close(), cmd.Wait() } // some are killed, or finished twice
	t.Cleanup(finish)
	_, err = bufio.NewReader(output).ReadString('\n')
	check(t, err)
	return finish
}

// plantedCalls counts a system call that neither the runtime nor the tests make otherwise.
const plantedCalls = "ebpf:::syscalls{name=getpgid}"

func plantCalls(n int) {
	for range n {
		_, _ = unix.Getpgid(0) // it cannot fail
	}
}

// sleepInKernel keeps the goroutine on its thread.
func sleepInKernel(d time.Duration) {
	left := unix.NsecToTimespec(d.Nanoseconds())
	for errors.Is(unix.Nanosleep(&left, &left), unix.EINTR) {
	}
}

func threadTime() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needEBPF(t testing.TB) {
	t.Helper()
	if err := checkKernel(); err != nil {
		testenv.Missing(t, "eBPF%v", err)
	}
}

func open(t testing.TB, scope papi.Scope, events ...string) *papi.EventSet {
	t.Helper()
	needEBPF(t)
	set, err := papi.NewEventSet(scope, events...)
	check(t, err)
	t.Cleanup(func() { check(t, set.Close()) })
	return set
}

func measure(t testing.TB, set *papi.EventSet, work func()) []papi.Value {
	t.Helper()
	check(t, set.Start())
	work()
	values, err := set.Stop()
	check(t, err)
	return values
}

func read(t testing.TB, set *papi.EventSet) []papi.Value {
	t.Helper()
	values, err := set.Read(nil)
	check(t, err)
	return values
}

func wantExactly(t *testing.T, v papi.Value, want int64) {
	t.Helper()
	if n, _ := v.Int(); n != want || !v.Exact() {
		t.Errorf("%s in %v scope is %v, want exactly %d", v.Event(), v.Scope(), v, want)
	}
}

func wantBetween(t *testing.T, v papi.Value, low, high float64) {
	t.Helper()
	if x := v.Float(); !(low <= x && x <= high) {
		t.Errorf("%s in %v scope is %v, want %g to %g", v.Event(), v.Scope(), v, low, high)
	}
}

func wantNear(t *testing.T, v papi.Value, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %v against %g, %+.2f%%", v.Event(), v, want, 100*(v.Float()/want-1))
	wantBetween(t, v, want*(1-tolerance), want*(1+tolerance))
}

func wantError(t *testing.T, err, class error, phrases ...string) {
	t.Helper()
	if _, ok := errors.AsType[*papi.EventError](err); !ok || !errors.Is(err, class) || strings.Contains(err.Error(), "MEMLOCK") {
		t.Fatalf("got %v, want an EventError of class %q", err, class)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q does not say %q", err, phrase)
		}
	}
}

func wantRefusal(t *testing.T, scope papi.Scope, event string, class error, phrases ...string) {
	t.Helper()
	_, err := papi.NewEventSet(scope, event)
	wantError(t, err, class, append(phrases, event)...)
}
