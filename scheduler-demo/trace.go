package main

import (
	"errors"
	"os"
	"time"

	"github.com/sdekit/sdekit/tracer"
)

// traced runs work, and unless path is empty traces it there. The scheduler
// need not exist yet: the question mark lets its event come later.
func traced(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	t, err := tracer.Start(file, tracer.Counters(time.Millisecond, "pending=sde:::forkjoin::pending?"))
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return errors.Join(work(), t.Stop(), file.Close())
}
