package feed

import (
	"maps"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/papi"
)

const misuseEvent = "sde:::sdekit::misuse"

// largestBucketed is the magnitude above which a Recorder has a single bucket.
const largestBucketed = 0x1p128

// notFiniteFamilies count the values that recorders kept out of their histograms.
func notFiniteFamilies(all []Family) (more []Family) {
	for i := range all {
		if all[i].Kind != papi.Distribution {
			continue
		}
		var points []papi.Point
		for j := range all[i].Points {
			if p := &all[i].Points[j]; p.Histogram != nil && p.Histogram.NotFinite > 0 {
				count := papi.IntValue(int64(p.Histogram.NotFinite), papi.Cumulative)
				points = append(points, papi.Point{Labels: slices.Clone(p.Labels), Start: p.Start, Value: count})
			}
		}
		if points != nil {
			more = append(more, all[i].part("not_finite", "NaNs and infinities, which the histogram leaves out.", papi.Cumulative, points))
		}
	}
	return more
}

// faultFamilies is how many setFaultsAside returns.
const faultFamilies = 2

// setFaultsAside moves series without a value to Unread, and returns the
// families that count those and the inexact ones.
func setFaultsAside(all []Family, refused []string) []Family {
	unavailable, inexact := tally{}, tally{}
	for _, event := range refused {
		unavailable[[2]string{event}]++
	}
	for i := range all {
		f := &all[i]
		for j := range f.Points {
			if p := &f.Points[j]; p.Value.Err() != nil {
				f.Unread = append(f.Unread, *p)
				unavailable[[2]string{f.Event}]++
			} else if marks := marksOf(p); marks != 0 {
				for mark := range strings.SplitSeq(marks.String(), ", ") {
					inexact[[2]string{f.Event, mark}]++
				}
			}
		}
		if f.Unread != nil {
			f.Points = slices.DeleteFunc(f.Points, func(p papi.Point) bool { return p.Value.Err() != nil })
		}
	}
	return []Family{
		unavailable.family("unavailable", "Series that were left out for want of a value.", "event"),
		inexact.family("inexact", "Series whose values have a mark.", "event", "mark"),
	}
}

func marksOf(p *papi.Point) papi.Mark {
	if h := p.Histogram; h != nil && max(h.Max, -h.Min) > largestBucketed {
		return p.Value.Marks() | papi.OutOfRange
	}
	return p.Value.Marks()
}

// A tally counts series by the values of up to two labels.
type tally map[[2]string]int64

func (t tally) family(name, help string, labels ...string) Family {
	f := Family{ID: ID{Part: name, Kind: papi.Instant}, Library: "sdekit", Name: name, Help: help, Labels: labels}
	for _, values := range slices.SortedFunc(maps.Keys(t), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		p := papi.Point{Value: papi.IntValue(t[values], papi.Instant)}
		for i, label := range labels {
			p.Labels = append(p.Labels, papi.Label{Name: label, Value: values[i]})
		}
		f.Points = append(f.Points, p)
	}
	return f
}
