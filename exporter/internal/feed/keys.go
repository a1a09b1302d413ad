package feed

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// keyReaders read the most frequent keys of CountingSets, whose String methods
// are a library's code.
type keyReaders struct {
	top     int
	mu      sync.Mutex
	callers map[string]*caller[[]papi.Point] // by event
}

func (k *keyReaders) families(metrics []papi.Metric, wait time.Duration) []Family {
	all, calls := k.start(metrics)
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	for i, c := range calls {
		points, ok := c.wait(ctx)
		if !ok {
			points = []papi.Point{{}}
		}
		all[i].Points = clonePoints(points) // other readers may share the call
	}
	return all
}

func (k *keyReaders) start(metrics []papi.Metric) (all []Family, calls []*call[[]papi.Point]) {
	k.mu.Lock()
	defer k.mu.Unlock()
	callers := map[string]*caller[[]papi.Point]{}
	for _, m := range metrics {
		if m.Kind != papi.CountingSet || k.top <= 0 {
			continue
		}
		label := "key"
		for slices.Contains(m.Labels, label) {
			label = "sde_" + label
		}
		whole := eventFamily(m)
		f := whole.part("top", "How often the most frequent keys are present.", papi.Instant, nil)
		f.Labels = slices.Sorted(slices.Values(append(slices.Clip(m.Labels), label)))
		callers[m.Name] = cmp.Or(k.callers[m.Name], new(caller[[]papi.Point]))
		points := clonePoints(m.Points) // the call may outlast this reading
		all, calls = append(all, f), append(calls, callers[m.Name].start(func() []papi.Point { return topPoints(points, label, k.top) }))
	}
	k.callers = callers
	return all, calls
}

func clonePoints(points []papi.Point) []papi.Point {
	points = slices.Clone(points)
	for i := range points {
		points[i].Labels = slices.Clone(points[i].Labels)
	}
	return points
}

func topPoints(sets []papi.Point, label string, n int) (points []papi.Point) {
	for _, set := range sets {
		counts := map[string]int64{} // different keys may read the same
		for _, entry := range set.Top(n) {
			counts[keyText(reflect.ValueOf(entry.Key))] += entry.Count
		}
		for key, count := range counts {
			labels := append(slices.Clip(set.Labels), papi.Label{Name: label, Value: key})
			slices.SortFunc(labels, func(a, b papi.Label) int { return cmp.Compare(a.Name, b.Name) })
			points = append(points, papi.Point{Labels: labels, Value: papi.IntValue(count, papi.Instant)})
		}
	}
	return points
}

// keyText follows no pointer, as fmt would: the library may be changing what is there.
func keyText(v reflect.Value) string {
	if v.Kind() == reflect.Pointer {
		return fmt.Sprintf("%#x", v.Pointer())
	}
	if v.IsValid() && v.Kind() != reflect.Interface && v.CanInterface() {
		if s, ok := v.Interface().(fmt.Stringer); ok {
			return s.String()
		}
	}
	var parts []string
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Interface:
		return keyText(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			parts = append(parts, keyText(field))
		}
	case reflect.Array:
		for i := range v.Len() {
			parts = append(parts, keyText(v.Index(i)))
		}
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, " ") + "}"
}
