package feed

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sdekit/sdekit/papi"
)

const regionsEvent = "regions"

type regions struct {
	watch *papi.RegionWatch
	start time.Time

	mu     sync.Mutex
	totals []total // in the order of regionValues
}

func watchRegions(events []string) (*regions, error) {
	r := &regions{start: time.Now()}
	for _, own := range [...]struct{ name, unit, help string }{
		{"visits", "", "Visits that have ended."},
		{"inclusive", "s", "Time in the region."},
		{"exclusive", "s", "Time in the region, outside inner ones."},
		{"unfinished", "", "Visits that are open or were never ended."},
	} {
		id := ID{Event: regionsEvent, Part: own.name, Unit: own.unit, Kind: papi.Instant}
		r.totals = append(r.totals, total{Family: Family{ID: id, Name: own.name, Help: own.help}, described: true})
	}
	var optional []string
	for _, event := range events {
		optional = append(optional, Optional(event))
		t := newTotal(event)
		t.Part, t.Name = regionsEvent, Join(t.Library, t.Name)
		r.totals = append(r.totals, t)
	}
	for i := range r.totals {
		r.totals[i].Library, r.totals[i].Labels = "region", []string{"path"}
	}
	var err error
	if r.watch, err = papi.WatchRegions(optional); err != nil {
		return nil, err
	}
	return r, nil
}

func checkRegionEvent(event string) error {
	watch, err := papi.WatchRegions([]string{Optional(event)})
	if err == nil {
		watch.Stop()
	}
	return err
}

func regionValues(t *papi.RegionTotals) []papi.Value {
	return slices.Concat([]papi.Value{
		papi.IntValue(t.Visits, papi.Cumulative),
		papi.FloatValue(t.Inclusive, papi.Cumulative),
		papi.FloatValue(t.Exclusive, papi.Cumulative),
		papi.IntValue(t.Unfinished, papi.Instant),
	}, t.Events)
}

func (r *regions) families() []Family {
	r.mu.Lock()
	defer r.mu.Unlock()
	points := make([][]papi.Point, len(r.totals))
	seen := map[string]bool{}
	for _, totals := range r.watch.Report().Paths {
		path := strings.Join(totals.Path, " > ")
		for seen[path] { // names may contain the separators
			path += "'"
		}
		seen[path] = true
		for i, value := range regionValues(&totals) {
			points[i] = append(points[i], papi.Point{Labels: []papi.Label{{Name: "path", Value: path}}, Start: r.start, Value: value})
		}
	}
	all := make([]Family, len(r.totals))
	for i := range all {
		all[i] = r.totals[i].family(points[i])
	}
	return all
}
