package command

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// afterExit calls f on another goroutine once the process has exited or ctx has ended.
func afterExit(ctx context.Context, pid int, f func()) error {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return fmt.Errorf("cannot wait for process %d: %w", pid, err)
	}
	process := os.NewFile(uintptr(fd), "pidfd")
	context.AfterFunc(ctx, func() { process.Close() })
	conn, err := process.SyscallConn()
	if err != nil {
		return err
	}
	go func() {
		defer f()
		_ = conn.Read(hasExited) // fails when ctx has closed it
	}()
	return nil
}

func hasExited(pidfd uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
		if err != unix.EINTR { //nolint:errorlint // a system call's error is not wrapped
			return ready > 0
		}
	}
}
