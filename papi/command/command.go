// Package command counts the events of other programs: a command with all its
// descendants, or a process that is running already. Their sde and go events need
// the agent in them. It is what sdectl stat calls.
package command

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// DefaultEvents are counted when none is named. All are optional, so one that
// cannot be counted here is an invalid value and not an error.
const DefaultEvents = "perf::task-clock?, perf::context-switches?, perf::cpu-migrations?, perf::page-faults?, " +
	"perf::cycles?, perf::instructions?, perf::branches?, perf::branch-misses?"

// Options say what to count and how. The zero value counts [DefaultEvents] over one run.
type Options struct {
	// Events are as [papi.NewEventSet] takes them.
	Events []string

	// Repeat is how many times [Measure] runs the command, if more than once.
	Repeat int

	// If Interval is positive, values go to OnInterval at that period and when a
	// run ends, and the run has none. After an error it is not called again.
	Interval   time.Duration
	OnInterval func(Interval) error

	// PID is a process to count without its children: by [Watch], or by Measure in
	// place of the command. It is an error if none of its events can be counted.
	PID int

	// RelaySignals has Measure catch the signals that would end this process and
	// pass them to the command: INT, QUIT, TERM, HUP, USR1 and USR2. The first two
	// are held back where a terminal sends them to the command too.
	RelaySignals bool
}

// A Run is what was counted over one run of a command, or one watch of a process.
type Run struct {
	Values  []papi.Value
	Units   []string // of the values, as in [Stat]
	Elapsed time.Duration
	State   *os.ProcessState // nil for a watch

	// Escaped means that the program is set-user-ID or the like, so the kernel
	// ended its perf events as it began. They are marked [papi.Incomplete].
	Escaped bool
}

// A Result is the runs of a command.
type Result struct {
	Runs []Run
	// Signal is the last that this process caught under RelaySignals, if any.
	Signal os.Signal

	cutShort bool // a signal came during the last run
}

// A StartError means that the command could not be started.
type StartError struct {
	Name string
	Err  error
}

func (e *StartError) Error() string { return e.Name + ": " + e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }

// Measure runs the command that newCommand returns, and counts its events and
// those of its descendants until it exits. Any other program that this process
// starts meanwhile is counted too.
//
// A run that fails is no error; see [Result.Status]. One that a signal ends is
// the last. The runs so far are returned with any error, such as that a run which
// succeeded never declared an sde event that is not optional.
func Measure(newCommand func() *exec.Cmd, options Options) (result Result, err error) {
	counter, err := newCounter(options)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, counter.set.Close()) }()
	relay := newRelay(options.RelaySignals)
	defer func() { result.Signal = relay.stop() }()
	warmUp()

	for len(result.Runs) < max(options.Repeat, 1) && !result.cutShort && err == nil {
		var run Run
		if run, err = runOnce(counter, newCommand(), relay); run.State != nil {
			result.Runs = append(result.Runs, run)
			result.cutShort = relay.askedToEnd || KilledBy(run.State) != nil
		}
	}
	return result, err
}

// warmUp has package os try out process handles now, and not in the first run's time.
func warmUp() {
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release() // fails only if it is released already
	}
}

func runOnce(counter *counter, cmd *exec.Cmd, relay *relay) (Run, error) {
	counter.escaped = counter.options.PID == 0 && escapesPerf(cmd)
	if err := counter.start(); err != nil {
		return Run{}, err
	}
	if env := counter.set.Env(); env != nil {
		cmd.Env = append(cmd.Environ(), env...)
	}
	if err := relay.start(cmd); err != nil {
		return Run{}, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		select {
		case signal := <-relay.caught:
			relay.pass(signal, cmd.Process)
		case <-counter.ticks:
			counter.lap()
		case waitErr := <-exited:
			if _, failed := errors.AsType[*exec.ExitError](waitErr); failed {
				waitErr = nil
			}
			run, err := counter.stop()
			relay.drain() // the terminal's copy may have ended the command before ours came
			run.State = cmd.ProcessState
			if err == nil && run.Status() == 0 {
				err = counter.missing
			}
			return run, errors.Join(waitErr, err)
		}
	}
}
