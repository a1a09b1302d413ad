package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/testenv"
)

// heedSignals keeps children from inheriting signals that the tests were started to ignore.
func heedSignals(t *testing.T) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, unix.SIGINT, unix.SIGHUP)
	t.Cleanup(func() { signal.Stop(caught) })
}

func TestSignalsReachTheCommand(t *testing.T) {
	heedSignals(t)
	c := converse(t, sdectl(t, "stat", "-r", "3", self, "listen"))
	c.expect("ready")
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTERM} {
		c.send(s)
		c.expect(s.String())
	}
	contains(t, c.end("exit status 7"), "perf::task-clock", "1 of 3 runs")
}

func TestSdectlDiesOfTheSignalThatItPassedOn(t *testing.T) {
	heedSignals(t)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGTERM} {
		c := converse(t, sdectl(t, "stat", self, "sleep", "60000"))
		c.expect("asleep")
		c.send(s)
		contains(t, c.end("signal: "+s.String()), "perf::task-clock")
	}
}

func TestAnIgnoredSignalStaysIgnored(t *testing.T) {
	finish(t, program(t, testenv.Tool(t, "nohup"), self, "sdectl", "stat", "sh", "-c", "kill -HUP $$"), 0)
}

// giveTerminal gives cmd a controlling terminal, and returns its keyboard.
func giveTerminal(t *testing.T, cmd *exec.Cmd) *os.File {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	t.Cleanup(func() { keyboard.Close() })
	unlockErr := unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	number, numberErr := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err := cmp.Or(unlockErr, numberErr, err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	cmd.Stdin, cmd.SysProcAttr.Setctty = terminal, true
	return keyboard
}

func TestCtrlCArrivesOnce(t *testing.T) {
	heedSignals(t)
	cmd := sdectl(t, "stat", self, "listen")
	keyboard := giveTerminal(t, cmd)
	c := converse(t, cmd)
	c.expect("ready")

	// Held still, sdectl could send a copy only after the first, so the two would not merge.
	c.send(unix.SIGSTOP)
	if _, err := unix.Wait4(c.Process.Pid, nil, unix.WUNTRACED, nil); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(keyboard, "\x03")
	c.expect("interrupt")
	c.send(unix.SIGCONT)
	for _, s := range []os.Signal{unix.SIGUSR1, unix.SIGTERM} {
		c.send(s)
		c.expect(s.String())
	}
	contains(t, c.end("exit status 7"), "perf::task-clock")
}

func TestInterruptEndsAWatch(t *testing.T) {
	needEvent(t, "perf::task-clock")
	idle := converse(t, program(t, self, "listen"))
	idle.expect("ready")
	c := converse(t, sdectl(t, "stat", "-p", strconv.Itoa(idle.Process.Pid), "-I", "10ms", "--format", "json"))
	c.expect(`[{"event":"perf::task-clock","value":`)
	c.send(unix.SIGINT)
	contains(t, c.end("exit status 0"), "}\n]\n")
}

func TestAReaderThatLeavesDoesNotOrphanTheCommand(t *testing.T) {
	cmd := sdectl(t, "stat", "-I", "1", "sh", "-c", "sleep 0.1; exit 4")
	out, err := cmd.StdoutPipe()
	if err := cmp.Or(err, out.Close(), cmd.Run()); cmd.ProcessState.ExitCode() != 4 {
		t.Errorf("got %v", err)
	}
}
