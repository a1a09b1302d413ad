package summary

import (
	"slices"

	"github.com/sdekit/sdekit/analysis/efficiency"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const listedCauses = 5

func factors(run *page.Run) (any, error) {
	if run.Trace == nil {
		return nil, nil
	}
	events, err := run.Trace()
	if err != nil {
		return nil, err
	}
	defer events.Close()
	r, err := efficiency.Analyze(events, efficiency.Options{})
	if err != nil {
		return nil, err
	}
	return map[string]any{
		"parallel": page.Number(r.Parallel()), "length": r.Length().Seconds(), "over": r.Population(), "notes": r.Notes,
		"factors": []page.Number{page.Number(r.LoadBalance()), page.Number(r.Serialisation()), page.Number(r.Transfer())},
	}, nil
}

type cause struct {
	Text  string       `json:"text"`
	Cost  page.Number  `json:"cost"`
	Share page.Number  `json:"share"`
	Node  profile.Node `json:"node"`
}

func causes(run *page.Run) (any, error) {
	if run.Waits == nil {
		return nil, nil
	}
	r, err := run.Waits()
	if err != nil || r.Waited.Sum() == 0 {
		return nil, err
	}
	shown, err := run.Profile()
	if err != nil {
		return nil, err
	}
	// Only the trace's own profile has this metric, and the contexts of the causes.
	metric := slices.Index(shown.Shape().Metrics, profile.Metric{Name: waits.DelayShort, Unit: "s"})
	rows, waited, describe := []cause{}, r.Waited.Sum(), r.Describer()
	for _, c := range r.Causes[:min(listedCauses, len(r.Causes))] {
		rows = append(rows, cause{describe(&c), page.Number(c.Cost()), page.Number(c.Cost() / waited), sameContext(r.Profile.Shape().Tree, c.Node, shown.Shape().Tree)})
	}
	return map[string]any{
		"waited": waited, "unexplained": page.Number(r.Unexplained / waited), "rows": rows, "metric": metric, "notes": r.Notes,
	}, nil
}

// traceNotes lists what a trace lost, if the profile comes from another file.
func traceNotes(run *page.Run) (any, error) {
	if run.Waits == nil {
		return nil, nil
	}
	r, err := run.Waits()
	if err != nil {
		return nil, nil //nolint:nilerr // the causes of waiting say why
	}
	shown, err := run.Profile()
	if err != nil {
		return nil, err
	}
	told := slices.Concat(shown.Shape().Notes, r.Notes)
	return orNothing(slices.DeleteFunc(slices.Clone(r.Profile.Shape().Notes), func(text string) bool { return slices.Contains(told, text) })), nil
}

// sameContext follows a path of one tree in another, as far as it goes.
func sameContext(from *profile.Tree, n profile.Node, to *profile.Tree) (found profile.Node) {
	path := from.Path(n)
	for next := profile.Node(1); len(path) > 0 && int(next) < to.Len(); next++ {
		if to.Parent(next) == found && to.Frame(next).Identity() == from.Frame(path[0]).Identity() {
			found, path = next, path[1:]
		}
	}
	return found
}
