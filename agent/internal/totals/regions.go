package totals

import (
	"slices"
	"strings"

	"github.com/sdekit/sdekit/papi"
)

// regions has a watch for the events that can be told apart by goroutine, and
// if need be another for those that only the whole process has.
type regions struct {
	own, shared           []string
	ownWatch, sharedWatch *papi.RegionWatch
}

// add reports whether regions will total the event.
func (r *regions) add(event string, scope papi.Scope) bool {
	if slices.Contains(r.own, event) || slices.Contains(r.shared, event) {
		return true
	}
	if len(r.own)+len(r.shared) >= maxEvents {
		return false
	}
	trial, err := papi.WatchRegions([]string{event}, papi.RegionScope(scope))
	if err != nil {
		return false
	}
	trial.Stop()
	if scope == papi.Goroutine {
		r.own = append(r.own, event)
	} else {
		r.shared = append(r.shared, event)
	}
	return true
}

func (r *regions) start() (err error) {
	if r.shared != nil {
		if r.sharedWatch, err = papi.WatchRegions(r.shared, papi.RegionScope(papi.Process)); err != nil {
			return err
		}
	}
	r.ownWatch, err = papi.WatchRegions(r.own)
	return err
}

func (r *regions) report() *papi.RegionReport {
	if r.ownWatch == nil {
		return new(papi.RegionReport)
	}
	report := r.ownWatch.Report()
	if r.sharedWatch == nil {
		return report
	}
	// The shared watch began first and is read last, so it has every path.
	shared := map[string][]papi.Value{}
	for _, totals := range r.sharedWatch.Report().Paths {
		shared[strings.Join(totals.Path, "\x00")] = totals.Events
	}
	for i := range report.Paths {
		totals := &report.Paths[i]
		values := shared[strings.Join(totals.Path, "\x00")]
		if values == nil {
			values = slices.Repeat([]papi.Value{papi.InvalidValue(papi.ErrNoValue)}, len(r.shared))
		}
		totals.Events = append(totals.Events, values...)
	}
	return report
}

func (r *regions) stop() {
	for _, watch := range []*papi.RegionWatch{r.ownWatch, r.sharedWatch} {
		if watch != nil {
			watch.Stop()
		}
	}
}
