package serve

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sdekit/sdekit/internal/registry"
)

const callbackWait = 2 * registry.CallbackTimeout

// overdue has the guards whose work has not returned.
var overdue sync.Map

var errOverdue = errors.New("a library's callback has not returned in time")

// A guard runs work that calls libraries' callbacks, which may never return. While
// one has not, work on any of the same events is refused, so such calls do not pile up.
type guard struct {
	events []string
	late   chan struct{} // closed when overdue work returns; nil if there was none
}

func (g *guard) run(work func() error) error {
	for other := range overdue.Range {
		if slices.ContainsFunc(other.(*guard).events, func(e string) bool { return slices.Contains(g.events, e) && hasCallback(e) }) {
			return errOverdue
		}
	}
	err, done := errors.New("a library's callback ended its goroutine"), make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("reading panicked: %v", cause)
			}
		}()
		err = work()
	}()
	select {
	case <-done:
		return err
	case <-time.After(callbackWait):
		g.late = done
		overdue.Store(g, nil)
		return errOverdue
	}
}

// afterwards runs the last work once any that is overdue has returned, and waits
// for neither. That work may hang too, so it counts as overdue in time.
func (g *guard) afterwards(work func()) {
	go func() {
		if g.late != nil {
			<-g.late
		}
		marked := make(chan struct{})
		timer := time.AfterFunc(callbackWait, func() { overdue.Store(g, nil); close(marked) })
		defer func() {
			if !timer.Stop() {
				<-marked
			}
			overdue.Delete(g)
		}()
		work()
	}()
}
