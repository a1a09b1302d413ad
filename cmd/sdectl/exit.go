package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi/command"
)

// runsProgram annotates the commands that exit with another program's status.
// They keep 125 for their own failures, as env and timeout do.
const runsProgram = "runs-program"

// An exitStatus is an error that ends sdectl as a program ended, with no message.
type exitStatus struct {
	code   int
	signal os.Signal // that sdectl received and the program died of
}

func (e *exitStatus) Error() string { return fmt.Sprintf("exit status %d", e.code) }

func exit(cmd *cobra.Command, err error) {
	if err == nil {
		return
	}
	if status, ok := errors.AsType[*exitStatus](err); ok {
		dieOf(status.signal)
		os.Exit(status.code)
	}
	note(cmd, "%v", inOurTerms(err))
	if failure, ok := errors.AsType[*command.StartError](err); ok {
		os.Exit(failure.Status())
	}
	if _, ok := cmd.Annotations[runsProgram]; ok {
		os.Exit(125)
	}
	os.Exit(1)
}

// dieOf raises a signal, because a shell leaves a loop at Ctrl-C only if its
// child died of it. Go dies quietly of these three alone.
func dieOf(signal os.Signal) {
	if signal != syscall.SIGINT && signal != syscall.SIGTERM && signal != syscall.SIGHUP {
		return
	}
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(signal) == nil {
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}

// note writes to standard error.
func note(cmd *cobra.Command, format string, args ...any) {
	text := strings.TrimSpace(fmt.Sprintf(format, args...))
	lines := strings.Split(strings.ReplaceAll(text, "\t", "  "), "\n")
	for i, line := range lines {
		lines[i] = termtext.Printable(line)
	}
	cmd.PrintErrln("sdectl:", strings.Join(lines, "\n"))
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see %s --help", fmt.Sprintf(format, args...), cmd.CommandPath())
}
