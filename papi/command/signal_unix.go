//go:build unix

package command

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var relayed = []os.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP, unix.SIGUSR1, unix.SIGUSR2}

func asksToEnd(s os.Signal) bool { return s != unix.SIGUSR1 && s != unix.SIGUSR2 }

// terminalSends reports whether s is a key's signal and the process is in the
// terminal's foreground, so that it has its own copy. Go does not tell who sent a signal.
func terminalSends(s os.Signal, pid int) bool {
	if s != unix.SIGINT && s != unix.SIGQUIT {
		return false
	}
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal)
	foreground, err := unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
	group, _ := unix.Getpgid(pid)
	return err == nil && group == foreground
}

// KilledBy returns the signal that ended a process, or nil if it exited.
func KilledBy(state *os.ProcessState) os.Signal {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return status.Signal()
	}
	return nil
}
