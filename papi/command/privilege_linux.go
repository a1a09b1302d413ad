package command

import (
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// escapesPerf reports whether the kernel will end the command's perf events at
// its exec, as it does if a program gains privileges or may not be read.
func escapesPerf(cmd *exec.Cmd) bool {
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmd.Dir, path)
	}
	var file unix.Stat_t
	if unix.Stat(path, &file) != nil {
		return false // it will not start
	}
	_, noCapabilities := unix.Getxattr(path, "security.capability", nil)
	return file.Mode&unix.S_ISUID != 0 && int(file.Uid) != os.Geteuid() ||
		file.Mode&unix.S_ISGID != 0 && int(file.Gid) != os.Getegid() ||
		noCapabilities == nil && os.Geteuid() != 0 ||
		unix.Access(path, unix.R_OK) != nil
}
