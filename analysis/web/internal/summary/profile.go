package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const (
	hotShare     = 0.5  // of its parent, as in sdectl hot-path
	costlyEnough = 0.01 // of all that a location has on average
	listedUneven = 3
)

// A list has rows of one metric.
type list[Row any] struct {
	Metric int    `json:"metric"`
	Name   string `json:"name"`
	Unit   string `json:"unit"`
	Rows   []Row  `json:"rows"`
}

func newList[Row any](m profile.Measure) list[Row] {
	index, _ := m.Index()
	return list[Row]{Metric: index, Name: m.Name, Unit: m.Unit}
}

type step struct {
	Node  profile.Node `json:"node"`
	Name  string       `json:"name"`
	Total page.Number  `json:"total"`
	Self  page.Number  `json:"self"`
	Share page.Number  `json:"share"`
}

func hotPath(run *page.Run) (any, error) {
	source, err := run.Profile()
	if err != nil || len(source.Shape().Metrics) == 0 {
		return nil, err
	}
	measure, err := source.Shape().Measure("")
	if err != nil {
		return nil, err
	}
	v, err := profile.TopDown(source, measure, nil)
	if err != nil {
		return nil, err
	}
	path, whole := newList[step](measure), v.Total[profile.Root]
	for _, n := range v.HotPath(hotShare) {
		path.Rows = append(path.Rows, step{n, v.Tree.Frame(n).Name, page.Number(v.Total[n]), page.Number(v.Self[n]), page.Number(v.Total[n] / whole)})
	}
	if len(path.Rows) == 0 {
		return nil, nil
	}
	// The path ends with the first step that is small, which may be a mere trifle.
	hottest := len(path.Rows) - 1
	if hottest > 0 && path.Rows[hottest].Total < path.Rows[hottest-1].Total/3 {
		hottest--
	}
	return struct {
		list[step]
		Whole   page.Number `json:"whole"`
		Hottest int         `json:"hottest"`
	}{path, page.Number(whole), hottest}, nil
}

type uneven struct {
	Node   profile.Node `json:"node"` // the function's costliest context
	Name   string       `json:"name"`
	Where  string       `json:"where"`
	Max    page.Number  `json:"max"`
	Mean   page.Number  `json:"mean"`
	Excess page.Number  `json:"excess"`
	Ratio  page.Number  `json:"ratio"`
}

// imbalance ranks functions by max minus mean, which is what an even spread would save.
func imbalance(run *page.Run) (any, error) {
	source, err := run.Profile()
	if err != nil || len(source.Shape().Locations) < 2 || len(source.Shape().Metrics) == 0 || byGoThread(source.Shape()) {
		return nil, err
	}
	// Uneven waiting is only the effect of uneven work.
	measure, err := source.Shape().Measure("work")
	if err != nil || measure.Unit != "s" {
		if measure, err = source.Shape().Measure(""); err != nil {
			return nil, err
		}
	}
	functions, err := profile.Reduce(source, profile.Reduction{FunctionsOnly: true})
	if err != nil {
		return nil, err
	}
	// A rank's threads have different jobs, as those that only poll the network do.
	locations := source.Shape().Locations
	perRank := slices.ContainsFunc(locations, func(l profile.Location) bool { return l.Rank != locations[0].Rank })
	spreads, err := profile.Imbalance(functions, measure, profile.ImbalanceOptions{PerRank: perRank})
	if err != nil {
		return nil, err
	}
	v, err := profile.TopDown(source, measure, nil)
	if err != nil {
		return nil, err
	}
	excess := func(s profile.Spread) float64 { return s.Percentiles[4] - s.Mean }
	least := costlyEnough * v.Total[profile.Root] / float64(spreads.Locations)
	rows := slices.DeleteFunc(spreads.Rows, func(s profile.Spread) bool { return !(s.Imbalance > 1 && excess(s) >= least) })
	if len(rows) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(rows, func(a, b profile.Spread) int { return cmp.Compare(excess(b), excess(a)) })
	worst := newList[uneven](measure)
	for _, s := range rows[:min(listedUneven, len(rows))] {
		f := functions.Shape().Tree.Frame(s.Node)
		worst.Rows = append(worst.Rows, uneven{
			costliest(v, f), f.Name, s.Worst[0].Location.String(),
			page.Number(s.Percentiles[4]), page.Number(s.Mean), page.Number(excess(s)), page.Number(s.Imbalance),
		})
	}
	return struct {
		list[uneven]
		Locations int  `json:"locations"`
		PerRank   bool `json:"perRank"`
	}{worst, spreads.Locations, perRank}, nil
}

// byGoThread reports whether a Go program is split by thread, which tells nothing, since goroutines move between them.
func byGoThread(s *profile.Shape) bool {
	bare := func(l profile.Location) bool {
		return l.Thread != profile.None && l.Rank == profile.None && l.Name == ""
	}
	return slices.ContainsFunc(s.Locations, bare) && slices.ContainsFunc(s.Tree.Frames(), func(f profile.Frame) bool { return strings.HasSuffix(f.File, ".go") })
}

func costliest(v *profile.View, f *profile.Frame) (best profile.Node) {
	id := slices.IndexFunc(v.Tree.Frames(), func(other profile.Frame) bool { return other.Identity() == f.Identity() })
	for n := range profile.Node(v.Tree.Len()) {
		if int(v.Tree.FrameID(n)) == id && (best == profile.Root || v.Total[n] > v.Total[best]) {
			best = n
		}
	}
	return best
}
