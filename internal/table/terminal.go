package table

import (
	"io"
	"io/fs"
	"os"
)

// isDevice is the portable way to tell that out may be a terminal.
func isDevice(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0
}

// terminalWidth returns 0 if out is no terminal, or its width is unknown.
func terminalWidth(out io.Writer) int {
	if !isDevice(out) {
		return 0
	}
	return windowWidth(out.(*os.File))
}
