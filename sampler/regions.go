package sampler

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/calltree"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/papi"
)

// WriteRegions writes the totals of regions as a pprof file in which regions
// take the place of functions. Its sample types are time, visits, and each of
// the report's events that adds up over regions. Of the options, it uses [Rank].
//
// A region's own share is its total less those of the regions inside it, and no
// less than 0. A path that was seen in part has the label partial=true.
func WriteRegions(w io.Writer, report *papi.RegionReport, options ...Option) (int64, error) {
	b := newBuilder(collect(options).self)
	addType := func(name, unit string, own func(i int) float64) {
		paths := make([]calltree.Path, len(report.Paths))
		for i := range paths {
			paths[i].Amount = amountOf(own(i))
		}
		unit, scale := pprofUnit(unit, paths, false)
		b.addType(name, unit)
		for i, totals := range report.Paths {
			b.addRegion(totals, whole(own(i)*scale))
		}
	}
	addType("time", "s", func(i int) float64 { return report.Paths[i].Exclusive })
	addType("visits", "", func(i int) float64 { return float64(report.Paths[i].Visits) })
	for event := 0; len(report.Paths) > 0 && event < len(report.Paths[0].Events); event++ {
		name, unit, adds := describe(report.Paths[0].Events[event].Event())
		if own := ownShares(report, event); adds && own != nil {
			addType(name, unit, func(i int) float64 { return own[i] })
		} else {
			b.note("%s is left out: it does not add up over regions, or some have no value", name)
		}
	}
	return write(b.finish(), w)
}

func amountOf(x float64) rt.Amount {
	if x == math.Trunc(x) {
		return rt.Amount{Int: whole(x)}
	}
	return rt.Amount{Float: x}
}

// describe says whether an event adds up as far as its name tells. A derived one does not.
func describe(event string) (name, unit string, adds bool) {
	parsed, err := papi.ParseName(event)
	if err != nil {
		return event, "", false
	}
	if events := papi.Events(parsed.String()); len(events) > 0 && parsed.Statistic != "CNT" {
		unit = events[0].Unit
	}
	return typeName(parsed), unit, true
}

// ownShares returns each path's share of an event, or nil if some path has no cumulative value.
func ownShares(report *papi.RegionReport, event int) []float64 {
	own := make([]float64, len(report.Paths))
	indexes := map[string]int{}
	for i, totals := range report.Paths {
		v := totals.Events[event]
		if v.Err() != nil || v.Kind() != papi.Cumulative {
			return nil
		}
		own[i], indexes[strings.Join(totals.Path, "\x00")] = v.Float(), i
		if parent, ok := indexes[strings.Join(totals.Path[:len(totals.Path)-1], "\x00")]; ok {
			own[parent] = max(own[parent]-v.Float(), 0)
		}
	}
	return own
}

func (b *builder) addRegion(totals papi.RegionTotals, value int64) {
	if value == 0 {
		return
	}
	var stack []*profile.Location
	for _, name := range slices.Backward(totals.Path) {
		stack = append(stack, b.namedLocation(name))
	}
	labels := b.labels(new(calltree.Context))
	for name, holds := range map[string]bool{"wait": totals.Wait, "partial": totals.Partial} {
		if holds {
			labels[name] = []string{"true"}
		}
	}
	b.addSample(stack, value, labels)
}
