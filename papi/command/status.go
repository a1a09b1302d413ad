package command

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"
)

// Status returns the exit status as a shell reports it: 128 plus the signal's
// number if one ended the command, and 0 for a watch.
func (r Run) Status() int {
	if r.State == nil {
		return 0
	}
	if signal, ok := KilledBy(r.State).(syscall.Signal); ok {
		return 128 + int(signal)
	}
	return r.State.ExitCode()
}

// Status returns that of the last run that failed, or 0 if none did.
func (r Result) Status() (status int) {
	for _, run := range r.Runs {
		if run.Status() != 0 {
			status = run.Status()
		}
	}
	return status
}

// Status returns what a shell would: 127 if there is no such command, and otherwise 126.
func (e *StartError) Status() int {
	if errors.Is(e.Err, exec.ErrNotFound) || errors.Is(e.Err, fs.ErrNotExist) {
		return 127
	}
	return 126
}
