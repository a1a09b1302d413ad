package registry

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A Callback is a library's function that yields one or more numbers.
type Callback struct {
	sample  Sample
	fields  []*Field
	running atomic.Int32
	overdue atomic.Int32 // calls that a reader has stopped waiting for
	stuckAt atomic.Int64 // when the latest of those began, in Unix nanoseconds
	closed  atomic.Bool
}

// A Sample returns each field's number as [Scalar.Load] does. The first comes
// apart, so that a single one needs no allocation.
type Sample func() (first uint64, rest []uint64)

// A Field is the source for one of a callback's numbers.
type Field struct {
	pulled
	callback *Callback
	position int
}

// NewCallback returns a callback with no fields yet.
func NewCallback(sample Sample) *Callback { return &Callback{sample: sample} }

// AddField returns the source for the callback's next number. All are added before any is declared.
func (c *Callback) AddField(scalar Scalar, cumulative bool) *Source {
	f := &Field{callback: c, position: len(c.fields)}
	f.init(f, scalar, cumulative)
	c.fields = append(c.fields, f)
	return &f.Source
}

// A Pass is one reading of several events. It calls a callback once, however
// many of its fields are read. The zero Pass is ready to use.
type Pass struct {
	// InLibrary says that the reader runs inside a library's code, under whatever
	// locks that holds, so that no callback may be called.
	InLibrary bool
	results   map[*Callback][]Total
}

// ErrCallback is why a pass that is InLibrary does not read a callback.
var ErrCallback = fmt.Errorf("%w: its callback would run inside the library's regions, under its locks; count it with an event set, or have the library declare a variable or a counter", ErrScope)

// KeepFromCallbacks makes every pass of a new *papi.EventSet one that is InLibrary,
// and fails if it has a callback already. Package papi sets it, for the tracer.
var KeepFromCallbacks func(set any) error

// HasCallback reports whether reading the view calls one.
func (v *View) HasCallback() bool {
	return slices.ContainsFunc(v.appendSources(nil), func(s *Source) bool { _, is := s.data.(*Field); return is })
}

func (f *Field) read(pass *Pass) (Number, uint32, error) {
	c := f.callback
	if pass.InLibrary {
		return Number{}, 0, ErrCallback
	}
	if pass.results != nil && pass.results[c] != nil {
		return pass.results[c][f.position].parts()
	}
	if len(c.fields) == 1 {
		before := f.mark()
		bits, _, err := c.invoke()
		return f.accept(before, bits, err)
	}
	totals := make([]Total, len(c.fields))
	c.call(totals)
	if pass.results == nil {
		pass.results = map[*Callback][]Total{}
	}
	pass.results[c] = totals
	return totals[f.position].parts()
}

// accept turns the outcome of a call into the field's total.
func (f *Field) accept(before mark, bits uint64, err error) (Number, uint32, error) {
	switch {
	case err == nil:
		return f.observe(before, bits)
	case errors.Is(err, errClosed) && before.run != nil:
		return f.highestTotal()
	default:
		return Number{}, 0, err
	}
}

var errOverdue = errors.New("its callback has not returned in time")

func (c *Callback) call(totals []Total) {
	marks := make([]mark, 0, len(c.fields))
	for _, f := range c.fields {
		marks = append(marks, f.mark())
	}
	bits, rest, err := c.invoke()
	for i, f := range c.fields {
		if i > 0 && err == nil {
			bits = rest[i-1]
		}
		totals[i] = totalOf(f.accept(marks[i], bits, err))
	}
}

func (c *Callback) invoke() (first uint64, rest []uint64, err error) {
	c.running.Add(1)
	defer func() {
		c.running.Add(-1)
		if cause := recover(); cause != nil {
			err = PanicError("callback", cause)
			c.fields[0].Misuse(CallbackPanic)
		}
	}()
	if c.closed.Load() {
		return 0, nil, errClosed
	}
	first, rest = c.sample()
	return first, rest, nil
}

// PanicError describes the panic of a user's function. It is called by the
// deferred function that recovered, while the panic's stack is still there.
func PanicError(what string, cause any) error {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	frame, more := frames.Next()
	for more && (strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")) {
		frame, more = frames.Next()
	}
	return fmt.Errorf("its %s panicked at %s:%d: %v", what, frame.File, frame.Line, cause)
}

// CallbackTimeout is the longest that a snapshot or Close waits for callbacks.
const CallbackTimeout = time.Second

// closeCallbacks takes a last reading of the cumulative callbacks among the
// sources, and sees that none starts again.
func closeCallbacks(ctx context.Context, sources []*Source) {
	var all []*Field
	var cumulative []*Source
	for _, s := range sources {
		if f, ok := s.data.(*Field); ok {
			if all = append(all, f); f.run.Load() != nil {
				cumulative = append(cumulative, s)
			}
		}
	}
	if len(all) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, CallbackTimeout)
	defer cancel()
	pass := prefetch(ctx, cumulative)
	for _, f := range all {
		f.callback.closed.Store(true)
		if totals := pass.results[f.callback]; totals != nil && totals[f.position].Err != nil {
			f.noteGap()
		}
	}
	for _, f := range all {
		for f.callback.running.Load() > f.callback.overdue.Load() && ctx.Err() == nil {
			time.Sleep(20 * time.Microsecond)
		}
	}
}

// noteGap records that the field's last reading failed.
func (f *Field) noteGap() {
	if r := f.run.Load(); r != nil {
		next := &run{carried: r.carried, gaps: r.gaps + 1}
		next.highest.Store(r.highest.Load())
		f.run.CompareAndSwap(r, next)
	}
}
