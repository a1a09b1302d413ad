package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/query"
	"github.com/sdekit/sdekit/internal/table"
)

func newQuery() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query FILE...",
		Short: "Print a slice of a profile, by location, context and metric",
		Example: `  sdectl query store -l 'rank(0-100000:100).thread(1,5-7)' -c 'function(MPI_*)' -m 'time (i)'
  sdectl query store -c 'function(solve).loop(grid.c:52)' -m 'time:(min,max) (e)'
  sdectl query store --gpu-idleness`,
		Args: needProfiles,
	}
	var q query.Query
	out, flags := newOutput(cmd), cmd.Flags()
	flags.StringVarP(&q.Locations, "locations", "l", "", "the locations that `EXPR` selects, or 'summary' for their sum (default: all)")
	flags.StringVarP(&q.Contexts, "contexts", "c", "", "the contexts that `EXPR` selects (default: all)")
	flags.StringVarP(&q.Metrics, "metric", "m", "", "the metrics that `EXPR` names, with (i) or (e) for total or self (default: 'time (i)')")
	idleness := flags.Bool("gpu-idleness", false, "print each rank's time less that of its GPU operations")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *idleness && q.Contexts+q.Metrics != "" {
			return usageError(cmd, "--gpu-idleness takes locations, but no contexts or metric")
		}
		columns, fill := sliceColumns, addSlice
		if *idleness {
			columns, fill = idlenessColumns, addIdleness
		}
		return out.write(cmd, columns, func(t *table.Writer) error {
			p, err := load.Profile(paths...)
			if err != nil {
				return err
			}
			(&chosenProfile{Source: p}).printNotes(cmd)
			return cmp.Or(fill(t, p.Source, q), p.Close())
		})
	}
	return cmd
}

var sliceColumns = []table.Column{
	{Name: "metric"}, {Name: "scope"}, {Name: "location"}, {Name: "value", Number: true}, {Name: "unit"}, {Name: "context"},
	{Name: "name", Only: table.Programs}, {Name: "host", Only: table.Programs}, {Name: "rank", Only: table.Programs}, {Name: "thread", Only: table.Programs},
}

func addSlice(t *table.Writer, source profile.Source, q query.Query) error {
	rows, err := query.Run(source, q)
	shape := source.Shape()
	var path string
	for i, row := range rows {
		if i == 0 || row.Node != rows[i-1].Node {
			path = contextPath(shape.Tree, row.Node)
		}
		l, where := profile.Nowhere, string(row.Aggregate)
		if row.Aggregate == query.Each {
			l = shape.Locations[row.Location]
			where = l.String()
		}
		m := shape.Metrics[row.Metric]
		t.Add(m.Name, string(row.Scope), where, row.Value, m.Unit, path, shape.Tree.Frame(row.Node).Name, l.Host, levelCell(l.Rank), levelCell(l.Thread))
	}
	return err
}

func contextPath(tree *profile.Tree, n profile.Node) string {
	var names []string
	for _, step := range tree.Path(n) {
		names = append(names, tree.Frame(step).Name)
	}
	return cmp.Or(strings.Join(names, ";"), tree.Frame(n).Name)
}

func levelCell(n int64) any {
	if n == profile.None {
		return nil
	}
	return n
}

var idlenessColumns = []table.Column{{Name: "rank", Number: true}, {Name: "time", Number: true}, {Name: "gpu", Number: true}, {Name: "idle", Number: true}}

func addIdleness(t *table.Writer, source profile.Source, q query.Query) error {
	ranks, err := query.GPUIdleness(source, q.Locations)
	for _, r := range ranks {
		t.Add(levelCell(r.Rank), r.Time, r.GPU, r.Idle)
	}
	return err
}
