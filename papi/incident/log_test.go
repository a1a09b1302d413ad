package incident

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/papi"
)

func crowd(n int, name string, wait bool) papi.Crowd {
	return papi.Crowd{Place: papi.Place{Regions: []string{name}, Wait: wait}, Goroutines: n}
}

func overflow(weight int64, census ...papi.Crowd) papi.Overflow {
	return papi.Overflow{Crossed: weight, Scene: &papi.Scene{Census: census}}
}

func TestPatternsGoByWeightAndSize(t *testing.T) {
	l := &Log{totals: Report{Event: "idle", Threshold: 10}}
	for i := range 20 {
		l.add(overflow(1, crowd(9000+i, "serve", false)))
	}
	l.add(overflow(79, crowd(1, "sort\x1b", false), crowd(3, "idle", true)))
	l.add(overflow(1))
	l.add(papi.Overflow{Crossed: 25})
	const want = `idle: 22 incidents, weighted to stand for a count of 1000
  In 79%, 3 goroutines were waiting in idle and 1 was working in "sort\x1b".
  In 20%, 9000 to 9019 goroutines were working in serve.
  In 1%, no goroutine was in a region.
  Left out: 25 overflows (20% of all) that came too fast or were noticed too late.
  With those, the first pattern is between 63% and 83% of all.
`
	if got := l.Report().String(); !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestALateCommonPatternSurvivesAFullLog(t *testing.T) {
	l := new(Log)
	for i := range 3000 {
		l.add(overflow(2, crowd(1, fmt.Sprint("rare", i), false)))
		if i >= 2000 {
			l.add(overflow(1, crowd(1, "common", false)))
		}
	}
	r := l.Report()
	if len(r.Patterns) != maxPatterns || len(r.Latest) != maxLatest || r.Patterns[0].Weight != 1000 || r.Ungrouped != 2*(3000-maxPatterns+1) {
		t.Errorf("%d patterns, %d latest, %d ungrouped:\n%s", len(r.Patterns), len(r.Latest), r.Ungrouped, r)
	}
}
