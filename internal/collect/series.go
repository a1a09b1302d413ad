// Package collect holds the events that keep their elements: series and counting sets.
package collect

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/registry"
)

// A Series keeps elements in the order recorded, up to a limit.
type Series[T any] struct {
	Source  *registry.Source
	compare func(a, b T) int
	limit   int

	mu sync.Mutex
	contents[T]

	order atomic.Pointer[order[T]] // nil while a reader has it
}

// contents only grow at their end, so a copy can be read with no lock.
type contents[T any] struct {
	full    [][]T
	tail    []T
	length  int
	dropped bool
	resets  uint64
}

const maxChunk = 1 << 15

// NewSeries returns an empty series. Without compare it has no order statistics.
func NewSeries[T any](compare func(a, b T) int, limit int) *Series[T] {
	s := &Series[T]{compare: compare, limit: limit}
	s.Source = registry.NewSource(s)
	return s
}

// Record appends x.
func (s *Series[T]) Record(x T) {
	s.mu.Lock()
	if s.length == s.limit {
		s.dropped = true
		s.mu.Unlock()
		s.Source.Misuse(registry.OverLimit)
		return
	}
	if len(s.tail) == cap(s.tail) {
		s.full = append(s.full, s.tail)
		s.tail = make([]T, 0, min(max(16, s.length), maxChunk, s.limit-s.length))
	}
	s.tail = append(s.tail, x)
	s.length++
	s.mu.Unlock()
}

// Reset empties the series.
func (s *Series[T]) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.contents = contents[T]{resets: s.resets + 1}
	s.order.Store(nil)
}

func (s *Series[T]) snapshot() contents[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.contents
}

// from yields the elements after the first skip, in chunks.
func (c contents[T]) from(skip int) func(yield func([]T) bool) {
	return func(yield func([]T) bool) {
		for _, chunk := range append(slices.Clip(c.full), c.tail) {
			if skip < len(chunk) && !yield(chunk[skip:]) {
				return
			}
			skip = max(0, skip-len(chunk))
		}
	}
}

// A SeriesReading is several series at one time.
type SeriesReading[T any] struct {
	series   []*Series[T]
	contents []contents[T]
	Length   int
	Complete bool
}

// ReadSeries reads collections that are all a *Series[T].
func ReadSeries[T any](all ...registry.Collection) SeriesReading[T] {
	r := SeriesReading[T]{Complete: true}
	for _, c := range all {
		s := c.(*Series[T])
		now := s.snapshot()
		r.series, r.contents = append(r.series, s), append(r.contents, now)
		r.Length += now.length
		r.Complete = r.Complete && !now.dropped
	}
	return r
}

// Elements returns a copy of the elements, series by series.
func (r SeriesReading[T]) Elements() []T {
	elements := make([]T, 0, r.Length)
	for _, c := range r.contents {
		for chunk := range c.from(0) {
			elements = append(elements, chunk...)
		}
	}
	return elements
}

// Quantile returns element floor(q n) in sorted order.
func (r SeriesReading[T]) Quantile(q float64) (element T, err error) {
	if r.Length == 0 {
		return element, registry.ErrEmpty
	}
	first := r.series[0]
	if first.compare == nil {
		return element, errors.New("it was declared with no comparison, so its elements have no order")
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = registry.PanicError("comparison", cause)
			first.Source.Misuse(registry.CallbackPanic)
		}
	}()
	// Taking the order away, rather than locking it, leaves no lock held around the comparison.
	o := first.order.Swap(nil)
	if o == nil || !o.precedes(r) {
		o = &order[T]{compare: first.compare, series: r.series, seen: make([]progress, len(r.series))}
	}
	o.catchUp(r)
	element = o.at(int(hist.Rank(q, uint64(r.Length))))
	first.order.Store(o)
	return element, nil
}

// Statistic implements [registry.Collection].
func (s *Series[T]) Statistic(all []registry.Collection, stat registry.Statistic) registry.Result {
	r := ReadSeries[T](all...)
	result := registry.Result{Incomplete: !r.Complete}
	scalar, isNumber := registry.ScalarOf(reflect.TypeFor[T]())
	number := func(x *T) registry.Number { return scalar.Number(scalar.Load(unsafe.Pointer(x))) }
	switch {
	case stat.Kind == registry.StatCount:
		result.Int = int64(r.Length)
		return result
	case !isNumber:
		result.Err = fmt.Errorf("its elements are of type %v, not numbers; read them with papi.Quantile or papi.Elements", reflect.TypeFor[T]())
	case stat.Kind == registry.StatSum:
		for _, c := range r.contents {
			for chunk := range c.from(0) {
				for i := range chunk {
					result.Number = result.Plus(number(&chunk[i]))
				}
			}
		}
	default:
		var element T
		element, result.Err = r.Quantile(stat.Quantile)
		result.Number = number(&element)
	}
	if math.IsNaN(result.Float) {
		result.Err = errors.New("its elements include NaN")
	}
	result.Number = scalar.InUnit(result.Number)
	return result
}
