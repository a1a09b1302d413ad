package query_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/query"
)

var twoRanks = profiletest.Of(
	map[string]float64{"main": 1, "main;(*T).solve;MPI_Send": 2, "main;MPI_Wait": 4},
	map[string]float64{"main;(*T).solve": 8, "main;(*T).solve;MPI_Send": 16},
)

func TestRun(t *testing.T) {
	for q, want := range map[query.Query]string{
		{"rank(0)", "function(MPI_*)", "time (i)"}:             "MPI_Send 0 total 2, MPI_Wait 0 total 4",
		{"", "Function((*T).solve) . function(MPI_*)", ""}:     "MPI_Send 0 total 2, MPI_Send 1 total 16",
		{"", "function(*solve)", "TIME(E)"}:                    "(*T).solve 1 self 8",
		{"summary", "application, function(main)", "* (i, e)"}: "application sum self 0, application sum total 31, main sum self 1, main sum total 31",
		{"", "application.function(*Wait)", "time:(min,max)"}:  "MPI_Wait max total 4, MPI_Wait min total 0",
		{"", "function(*Send)", "time:mean (e), time:MIN"}:     "MPI_Send mean self 9, MPI_Send min total 2",
		{"", "function(main).function(main)", ""}:              `no context matches "function(main).function(main)"`,
		{"", "", "gpu"}:      "the profile has no metric of GPU time",
		{"", "", "time (x)"}: `there is no metric "time (x)"; there are "time"`,
	} {
		rows, err := query.Run(twoRanks, q)
		var got []string
		for _, r := range rows {
			where := string(r.Aggregate)
			if r.Aggregate == query.Each {
				where = fmt.Sprint(r.Location)
			}
			got = append(got, fmt.Sprint(twoRanks.Shape().Tree.Frame(r.Node).Name, " ", where, " ", r.Scope, " ", r.Value))
		}
		if slices.Sort(got); err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q gives %q, want %s", q, got, want)
		}
	}
}

func TestLoopsAndLines(t *testing.T) {
	tree := profile.NewTree()
	loop := tree.Child(profile.Root, tree.Intern(profile.Frame{Kind: profile.Loop, File: "src/grid.c", Line: 52}))
	line := tree.Child(loop, tree.Intern(profile.Frame{Kind: profile.Line, File: "src/grid.c", Line: 54}))
	for expr, want := range map[string][]profile.Node{
		"loop(grid.c:52)": {loop}, "loop.line(*.c : 50-60)": {line}, "line(src/grid.c), loop": {loop, line}, "loop(grid.c:54)": nil, "line.loop": nil,
	} {
		if got, err := query.Contexts(expr, tree); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q selects %v, %v", expr, got, err)
		}
	}
}

func TestGPUIdleness(t *testing.T) {
	b := profile.NewBuilder()
	for _, name := range []string{"REALTIME", "GKER", "GPUOP"} {
		b.AddMetric(profile.Metric{Name: name, Unit: "s"})
	}
	node := b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "main"}))
	for _, row := range [][6]int64{{1, 0, -1, 10, 2, 3}, {1, 1, -1, 8, 1, 1}, {1, 2, -1, 9, 0, 0}, {1, -1, 0, 0, 3, 4}, {0, 0, -1, 5, 2, 2}, {2, 0, -1, 5, 0, 0}} {
		location := b.AddLocation(profile.Location{Rank: row[0], Thread: row[1], GPUContext: row[2], Stream: row[2]})
		for metric, x := range row[3:] {
			b.Add(metric, node, location, float64(x))
		}
	}
	if got, err := query.GPUIdleness(b.Profile(), ""); err != nil || !slices.Equal(got, []query.Idleness{{0, 5, 2, 3}, {1, 18, 4, 14}}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzRun(f *testing.F) {
	f.Add("rank(0-100:10,3).thread,host(n*)", `function("a)").loop(*.c:5),application`, "time:(min,max) (i,e),gpu")
	f.Add("rank(1)", "function(M*)", "*:sum")
	f.Fuzz(func(t *testing.T, locations, contexts, metrics string) {
		rows, _ := query.Run(twoRanks, query.Query{Locations: locations, Contexts: contexts, Metrics: metrics})
		for _, r := range rows {
			if !(r.Value >= 0 && r.Value <= 31) {
				t.Errorf("%+v is beyond the profile's total", r)
			}
		}
	})
}
