package perftest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// Fault causes n page faults in user mode.
func Fault(n int) {
	size := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, n*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(err)
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // fails where there are no huge pages
	touch(memory, size)
	if err := unix.Munmap(memory); err != nil {
		panic(err)
	}
}

//go:norace
func touch(memory []byte, step int) {
	for i := 0; i < len(memory); i += step {
		memory[i] = 1
	}
}

// OnOwnThread runs f on a thread that ends with it.
func OnOwnThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		f()
	}()
	<-done
}

const faulterVariable = "SDEKIT_PERFTEST_FAULTS"

// Faulter returns a command that prints a line, waits for the end of its input,
// and causes n page faults on a thread other than its first.
func Faulter(n int) *exec.Cmd {
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), faulterVariable+"="+strconv.Itoa(n), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func init() {
	n, err := strconv.Atoi(os.Getenv(faulterVariable))
	if err != nil {
		return
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
	OnOwnThread(func() { Fault(n) })
	os.Exit(0)
}
