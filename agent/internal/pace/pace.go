// Package pace repeats work as often as it can while staying cheap.
package pace

import "time"

const (
	first    = 200 * time.Millisecond // so that a short life leaves something too
	shortest = time.Second
	restPer  = 50 // of the work's own time, which keeps it to 2% of a processor
)

// Repeat calls work from time to time, until stop is closed.
func Repeat(stop <-chan struct{}, work func()) {
	for rest := first; ; {
		select {
		case <-stop:
			return
		case <-time.After(rest):
		}
		began := time.Now()
		work()
		rest = max(shortest, restPer*time.Since(began))
	}
}
