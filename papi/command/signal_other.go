//go:build !unix

package command

import "os"

var relayed = []os.Signal{os.Interrupt}

func asksToEnd(os.Signal) bool { return true }

// terminalSends is true because a console interrupts all its processes.
func terminalSends(os.Signal, int) bool { return true }

// KilledBy returns the signal that ended a process, or nil if it exited.
func KilledBy(*os.ProcessState) os.Signal { return nil }
