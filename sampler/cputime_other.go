//go:build !unix

package sampler

import "time"

// processTime is unknown, so the time between samples goes unreported.
func processTime() time.Duration { return 0 }
