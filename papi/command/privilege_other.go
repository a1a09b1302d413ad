//go:build !linux

package command

import "os/exec"

func escapesPerf(*exec.Cmd) bool { return false }
