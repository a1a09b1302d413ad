package sde

import (
	"cmp"
	"reflect"

	"github.com/sdekit/sdekit/internal/collect"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

const defaultSeriesBytes = 64 << 20

// A Series keeps every element recorded, and has exact order statistics.
//
// It holds 64 MiB of elements, or its [Limit]. Later ones are dropped and
// counted as misuse, and its statistics are marked incomplete until Reset.
// Reading a quantile keeps a second copy.
type Series[T any] struct{ impl *collect.Series[T] }

// NewSeries declares a series whose elements are ordered by compare, such as
// [cmp.Compare]. With nil it has no quantiles.
func NewSeries[T any](lib *Library, name string, compare func(a, b T) int, options ...Option) *Series[T] {
	if lib.absent() {
		return nil
	}
	s := eventSettings(name, registry.FormSeries, limitOption, options)
	s.Element = reflect.TypeFor[T]()
	if scalar, isNumber := registry.ScalarOf(s.Element); isNumber {
		s.describeNumber(scalar)
	}
	impl := collect.NewSeries(compare, cmp.Or(s.limit, defaultSeriesBytes/max(1, int(s.Element.Size()))))
	lib.events.Declare(s.Declaration, impl.Source)
	return &Series[T]{impl}
}

func (s *Series[T]) present() bool { return rt.Enabled && s != nil && s.impl != nil }

// Record appends an element.
func (s *Series[T]) Record(element T) {
	if s.present() {
		s.impl.Record(element)
	}
}

// Values returns a copy of this handle's elements, in the order recorded.
func (s *Series[T]) Values() []T {
	if !s.present() {
		return nil
	}
	return collect.ReadSeries[T](s.impl).Elements()
}

// Reset empties the series.
func (s *Series[T]) Reset() {
	if s.present() {
		s.impl.Reset()
	}
}
