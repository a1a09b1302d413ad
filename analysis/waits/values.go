package waits

import (
	"cmp"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Value is a metric's seconds at a place, without the contexts under it.
type Value struct {
	Place
	Seconds float64
}

// Values lists the values of one of [Metrics] that are not zero, largest first.
func (r *Result) Values(metric string) []Value {
	values := slices.Clone(r.values[metric])
	slices.SortFunc(values, func(a, b Value) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), a.compare(b.Place)) })
	return values
}

func (r *Result) set(metric string, p Place, seconds float64) {
	if seconds != 0 {
		r.values[metric] = append(r.values[metric], Value{p, seconds})
	}
}

func (r *Result) build(b *profile.Builder) {
	for _, m := range Metrics() {
		metric := b.AddMetric(m)
		for _, v := range r.values[m.Name] {
			b.Add(metric, v.Node, v.Location, v.Seconds)
		}
	}
	b.Notes = append(slices.Clip(b.Notes), r.Notes...)
	r.Profile = b.Profile()
}
