package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	packAbove      = 48   // locations, from which goroutines of one name share rows
	keepNamesUntil = 1000 // groups, from which goroutines of any name do
)

// A row holds locations whose lives do not overlap, in order of time.
type row []int32

func (x *index) arrangeRows() {
	var shown []int32
	for i, l := range x.Locations {
		if l.Kind != trace.WholeProcess && x.lives[i].times != nil {
			shown = append(shown, int32(i))
		}
	}
	slices.SortStableFunc(shown, func(i, j int32) int {
		a, b := &x.Locations[i], &x.Locations[j]
		byName := 0
		if a.Kind == trace.Goroutine && len(shown) <= packAbove { // worker 9 comes before worker 10
			byName = cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
		}
		byProcess := cmp.Or(x.Processes[a.Process].Rank-x.Processes[b.Process].Rank, a.Process-b.Process)
		return cmp.Or(byProcess, cmp.Compare(a.Kind, b.Kind), byName, cmp.Compare(a.ID, b.ID))
	})
	groups := x.group(shown, true)
	if len(groups) > keepNamesUntil {
		groups = x.group(shown, false)
	}
	for _, group := range groups {
		x.pack(group)
	}
}

// group puts together the locations that may share rows.
func (x *index) group(locations []int32, byName bool) (groups [][]int32) {
	known := map[trace.Location]int{}
	for _, i := range locations {
		l := x.Locations[i]
		if l.Kind == trace.Goroutine && len(locations) > packAbove {
			if l.ID = 0; !byName {
				l.Name = ""
			}
			if g, ok := known[l]; ok {
				groups[g] = append(groups[g], i)
				continue
			}
			known[l] = len(groups)
		}
		groups = append(groups, []int32{i})
	}
	return groups
}

// pack adds as many rows as there are locations alive at once.
func (x *index) pack(group []int32) {
	slices.SortStableFunc(group, func(a, b int32) int { return cmp.Compare(x.lives[a].times[0], x.lives[b].times[0]) })
	ending := slices.SortedStableFunc(slices.Values(group), func(a, b int32) int { return cmp.Compare(x.lives[a].end, x.lives[b].end) })
	var free []int32
	for _, i := range group {
		l := &x.lives[i]
		for ; x.lives[ending[0]].end < l.times[0]; ending = ending[1:] {
			free = append(free, x.lives[ending[0]].row)
		}
		if last := len(free) - 1; last >= 0 {
			l.row, free = free[last], free[:last]
		} else {
			l.row, x.rows = int32(len(x.rows)), append(x.rows, nil)
		}
		x.rows[l.row] = append(x.rows[l.row], i)
	}
}

// between returns the part of a row that is alive between two times.
func (x *index) between(r row, from, to time.Duration) row {
	r = r[sort.Search(len(r), func(i int) bool { return x.lives[r[i]].end >= from }):]
	return r[:sort.Search(len(r), func(i int) bool { return x.lives[r[i]].times[0] >= to })]
}

func (x *index) processName(process int) string {
	if p := x.Processes[process]; p.Rank >= 0 {
		return fmt.Sprint("rank ", p.Rank)
	} else if p.PID != 0 {
		return fmt.Sprint("pid ", p.PID)
	}
	return fmt.Sprint("process ", process)
}

func (x *index) within(process int, name string) string {
	if len(x.Processes) == 1 {
		return name
	}
	return x.processName(process) + " · " + name
}

func (x *index) locationName(location int32) string {
	l := x.Locations[location]
	if l.Kind == trace.Goroutine && l.Name != "" {
		l.Name += fmt.Sprintf(" (goroutine %d)", l.ID)
	}
	return x.within(l.Process, l.String())
}

func (x *index) rowName(r row) string {
	l := x.Locations[r[0]]
	if len(r) == 1 {
		return x.within(l.Process, l.String())
	}
	row := fmt.Sprint("row ", x.lives[r[0]].row+1, ": ")
	if l.Name == "" || slices.ContainsFunc(r, func(i int32) bool { return x.Locations[i].Name != l.Name }) {
		return x.within(l.Process, fmt.Sprint(row, len(r), " goroutines"))
	}
	return x.within(l.Process, fmt.Sprint(row, len(r), " × ", l.Name))
}
