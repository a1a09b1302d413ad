//go:build !unix

package screen

import "os"

func notifyResize(chan<- os.Signal) {}
