package waits

import (
	"fmt"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
)

// pathEnd returns the last to enter MPI_Finalize, or else the last to work.
func (r *recorder) pathEnd() point {
	end := r.shutdown
	for i := range r.lines {
		if l := &r.lines[i]; r.shutdown.location < 0 && l.worked > l.born && (end.location < 0 || l.worked > end.time) {
			end.time, end.location = l.worked, int32(i)
		}
	}
	return end
}

// followPath walks back from the end, and at each wait goes over to its cause.
// It passes each wait once, so it ends whatever the clocks say.
func (r *recorder) followPath(tree *profile.Tree, result *Result) {
	var onPath ledger[float64]
	spent, end := newTimes(len(r.roles)), r.pathEnd()
	for at, now := end.location, end.time; at >= 0; {
		l := &r.lines[at]
		for len(l.waits) > 0 && r.waits[l.waits[len(l.waits)-1]].end > now {
			l.waits = l.waits[:len(l.waits)-1]
		}
		w := wait{start: min(l.started, now), end: min(l.started+l.startWait, now), cause: site{location: -1}}
		if last := len(l.waits) - 1; last >= 0 {
			w, l.waits = r.waits[l.waits[last]], l.waits[:last]
		}
		if w.end < now {
			result.Path = append(result.Path, Segment{w.end, now, at})
		}
		if l.chosen {
			spent.clear()
			l.sum(spent, w.start, now, 1) // the wait itself is no longer in the log
			if unborn := min(l.born, now) - w.end; unborn > 0 {
				spent.add([]entry{{node: profile.Root, spent: unborn}}, 1)
			}
			for _, n := range spent.nodes {
				*onPath.at(Place{n, l.in.Location}) += spent.of[n]
			}
		}
		at, now = w.cause.location, w.end
	}
	slices.Reverse(result.Path)
	r.noteLateStart(result)

	shares := r.imbalanceShares(tree, &onPath)
	for i, p := range onPath.places {
		result.set(CriticalPath, p, onPath.accounts[i]/1e9)
		result.set(CriticalImbalance, p, onPath.accounts[i]/1e9*shares[p.Node])
	}
}

// noteLateStart says so if the path misses over a hundredth of the run because a goroutine's origin is unknown.
func (r *recorder) noteLateStart(result *Result) {
	if len(result.Path) == 0 {
		return
	}
	first, end := result.Path[0], result.Path[len(result.Path)-1].To
	start, at := first.From, r.defs.Locations[first.Location]
	for i := range r.lines {
		if l := &r.lines[i]; l.begun {
			start = min(start, l.born)
		}
	}
	if missed := first.From - start; at.Kind == trace.Goroutine && missed > (end-start)/100 {
		result.Notes = append(result.Notes, fmt.Sprintf("the critical path leaves out the first %v: the trace does not show what started %v", missed.Round(time.Microsecond), at))
	}
}

// imbalanceShares returns how much of each context's time on the path is over the mean of
// all locations' time without waiting. Both include what the context calls, but no idling.
func (r *recorder) imbalanceShares(tree *profile.Tree, onPath *ledger[float64]) []float64 {
	path, all := make([]float64, tree.Len()), make([]float64, tree.Len())
	for i, p := range onPath.places {
		path[p.Node] += onPath.accounts[i]
	}
	var births, deaths []time.Duration
	for i := range r.lines {
		if l := &r.lines[i]; l.chosen && l.since > l.born {
			births, deaths = append(births, l.born), append(deaths, l.since)
			for _, e := range l.log {
				all[e.node] += float64(e.spent)
			}
		}
	}
	for n, role := range r.roles {
		if role == trace.Wait {
			path[n], all[n] = 0, 0
		}
	}
	shares, all, locations := tree.Totals(path), tree.Totals(all), float64(mostAtOnce(births, deaths))
	for n, x := range shares {
		if x > 0 {
			shares[n] = max(0, x-all[n]/locations) / x
		}
		if path[n] == 0 {
			shares[n] = 0
		}
	}
	return shares
}

// mostAtOnce stands for the number of locations, which short-lived goroutines would swell.
func mostAtOnce(births, deaths []time.Duration) int {
	slices.Sort(births)
	slices.Sort(deaths)
	most, dead := 1, 0
	for i, t := range births {
		for deaths[dead] <= t {
			dead++
		}
		most = max(most, i+1-dead)
	}
	return most
}
