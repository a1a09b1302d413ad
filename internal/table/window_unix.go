//go:build unix

package table

import (
	"os"

	"golang.org/x/sys/unix"
)

func windowWidth(terminal *os.File) int {
	size, err := unix.IoctlGetWinsize(int(terminal.Fd()), unix.TIOCGWINSZ)
	if err != nil {
		return 0
	}
	return int(size.Col)
}
