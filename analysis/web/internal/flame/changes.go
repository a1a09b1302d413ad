package flame

import (
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const listedChanges = 6

type change struct {
	Name   string      `json:"name"`
	Before page.Number `json:"before"`
	After  page.Number `json:"after"`
	Change page.Number `json:"change"`
	Growth page.Number `json:"growth"` // as a share of Before
	OnlyIn string      `json:"onlyIn"`
}

func newChange(name string, before, after float64, onlyIn string) change {
	return change{name, page.Number(before), page.Number(after), page.Number(after - before), page.Number(after/before - 1), onlyIn}
}

// changes gives the whole, and the functions whose own values changed most, as sdectl diff does.
func (v *viewer) changes(args page.Args) (any, error) {
	m, err := v.chosen(args)
	if err != nil {
		return nil, err
	}
	before, err := flat(v.before, m.Name)
	if err != nil {
		return nil, err
	}
	after, err := flat(v.now, m.Name)
	if err != nil {
		return nil, err
	}
	d := profile.Compare(before, after)
	delta, nodes := d.Change(), d.Tree.Children().Of(profile.Root)
	d.Tree.Sort(nodes, delta.Self, delta.Total)
	rows := []change{}
	for _, n := range nodes[:min(listedChanges, len(nodes))] {
		if delta.Self[n] != 0 {
			rows = append(rows, newChange(d.Tree.Frame(n).Name, d.A.Self[n], d.B.Self[n], d.OnlyIn(n)))
		}
	}
	return map[string]any{"whole": newChange("", d.A.Total[profile.Root], d.B.Total[profile.Root], ""), "rows": rows}, nil
}

func flat(open func() (profile.Source, error), metric string) (*profile.View, error) {
	source, err := open()
	if err != nil {
		return nil, err
	}
	if source, err = profile.Reduce(source, profile.Reduction{FunctionsOnly: true}); err != nil {
		return nil, err
	}
	measure, err := source.Shape().Measure(metric)
	if err != nil {
		return nil, err
	}
	return profile.Flat(source, measure, nil)
}
