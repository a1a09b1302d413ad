// Guest is the first process of the machine that .ci/emulated-pmu boots. It runs
// every test binary in /tests with its own arguments, and prints a verdict.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func main() {
	if os.Getpid() != 1 {
		log.Fatal("this program powers the machine off, so it runs only as its first process")
	}
	if err := run(); err != nil {
		fmt.Println("guest: failed:", err)
	} else {
		fmt.Println("guest: passed")
	}
	log.Fatal(unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}

func run() error {
	for dir, kind := range map[string]string{"/proc": "proc", "/sys": "sysfs", "/dev": "devtmpfs", "/tmp": "tmpfs"} {
		if err := errors.Join(os.MkdirAll(dir, 0o755), unix.Mount(kind, dir, kind, 0, "")); err != nil {
			return fmt.Errorf("mounting %s: %w", dir, err)
		}
	}
	// Debian's kernel forbids users everything; most others allow user mode.
	if err := os.WriteFile("/proc/sys/kernel/perf_event_paranoid", []byte("2"), 0); err != nil {
		return err
	}
	tests, err := filepath.Glob("/tests/*")
	if len(tests) == 0 {
		return errors.New("there are no tests")
	}
	for _, test := range tests {
		cmd := exec.Command(test, os.Args[1:]...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		err = errors.Join(err, cmd.Run())
	}
	return err
}
