package profile_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func orPanic[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func timeOf(s profile.Source) profile.Measure { return orPanic(s.Shape().Measure("time")) }

// selfAndTotal has a node's two values.
type selfAndTotal [2]float64

type byPath map[string]selfAndTotal

func (b byPath) add(path string, self, total float64) {
	if self != 0 || total != 0 {
		b[path] = selfAndTotal{b[path][0] + self, b[path][1] + total}
	}
}

func pathsOf(v *profile.View) byPath {
	values := byPath{}
	for n := profile.Node(1); int(n) < v.Tree.Len(); n++ {
		values.add(profiletest.Path(v.Tree, n), v.Self[n], v.Total[n])
	}
	return values
}

func wantSame[K, V comparable](t rapid.TB, got, want map[K]V) {
	t.Helper()
	if !maps.Equal(got, want) {
		t.Fatalf("got  %v\nwant %v", got, want)
	}
}

func TestFlatAndCallersAgreeWithCountingStacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, levels := profiletest.Draw(t), rapid.IntRange(0, 3).Draw(t, "levels")
		flat, callers := byPath{}, byPath{}
		cells, _ := profiletest.Cells(t, p)
		for c, x := range cells {
			stack := strings.Split(c.Path, ";")
			for i, name := range stack {
				if c.Metric != "time" || slices.Index(stack, name) != i {
					continue
				}
				self := 0.0
				if name == stack[len(stack)-1] {
					self = x
				}
				flat.add(name, self, x)
				upward := slices.Clone(stack[:i+1])
				slices.Reverse(upward)
				for level := range upward {
					if levels == 0 || level <= levels {
						callers.add(strings.Join(upward[:level+1], ";"), self, x)
					}
				}
			}
		}
		wantSame(t, pathsOf(orPanic(profile.Flat(p, timeOf(p), nil))), flat)
		wantSame(t, pathsOf(orPanic(profile.Callers(p, timeOf(p), nil, nil, levels))), callers)
	})
}

func TestUnionAddsInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reduced := orPanic(profile.Reduce(profiletest.Draw(t), profile.Reduction{Drop: []string{"f0"}}))
		sources, want := []profile.Source{profiletest.Draw(t), profiletest.Draw(t), reduced}, map[profiletest.Cell]float64{}
		for _, s := range sources {
			cells, _ := profiletest.Cells(t, s)
			for c, x := range cells {
				want[c] += x
			}
		}
		got, _ := profiletest.Cells(t, orPanic(profile.Union(rapid.Permutation(sources).Draw(t, "order")...)))
		wantSame(t, got, want)
	})
}

func TestUnionRefusesMixedUnits(t *testing.T) {
	b := profile.NewBuilder()
	b.AddMetric(profile.Metric{Name: "time"})
	if _, err := profile.Union(profiletest.Of(), b.Profile()); err == nil {
		t.Error("seconds were added to a count")
	}
}

func TestDifference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, q := profiletest.Draw(t), profiletest.Draw(t)
		view := func(s profile.Source) *profile.View { return orPanic(profile.TopDown(s, timeOf(s), nil)) }
		same := profile.Compare(view(p), view(p))
		wantSame(t, pathsOf(same.Change()), byPath{})
		if grown := same.Regressions(0, 0); len(grown) > 0 {
			t.Fatalf("%v grew", grown)
		}
		wantSame(t, pathsOf(profile.Compare(view(p), view(orPanic(profile.Union(q, p)))).Change()), pathsOf(view(q)))
	})
}

func TestFilterMovesCostAndKeepsTotals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := profiletest.Draw(t)
		tree, gone := p.Shape().Tree, rapid.SliceOf(rapid.SampledFrom([]string{"f0", "f1", "f2", "f3"})).Draw(t, "gone")
		filtered := profile.Filter(p, func(n profile.Node) bool { return !slices.Contains(gone, tree.Frame(n).Name) })

		before, _ := profiletest.Cells(t, p)
		wantSelf, wantTotal := map[profiletest.Cell]float64{}, map[profiletest.Cell]float64{}
		for c, x := range before {
			stack := slices.DeleteFunc(strings.Split(c.Path, ";"), func(name string) bool { return slices.Contains(gone, name) })
			for depth := range len(stack) + 1 {
				c.Path = strings.Join(stack[:depth], ";")
				wantTotal[c] += x
			}
			wantSelf[c] += x
		}
		self, total := profiletest.Cells(t, filtered)
		wantSame(t, self, wantSelf)
		wantSame(t, total, wantTotal)

		small := orPanic(profile.Reduce(p, profile.Reduction{MinShare: 0.1, MinParentShare: 0.3, MaxDepth: 3}))
		if got, want := orPanic(profile.Flat(small, timeOf(p), nil)).Total[0], orPanic(profile.Flat(p, timeOf(p), nil)).Total[0]; got != want {
			t.Fatalf("the whole went from %v to %v", want, got)
		}
	})
}

func TestReductions(t *testing.T) {
	b := profile.NewBuilder()
	metric, location := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.AddLocation(profile.Nowhere)
	frames := map[string]profile.Frame{
		"main": {Line: 1}, "op": {Line: 9}, "a.c:5": {Kind: profile.Line, Line: 5}, "a.c:6": {Kind: profile.Line, Line: 6},
		"poll": {Module: "/lib/libmpi.so.40"},
	}
	for path, x := range map[string]float64{"main;a.c:5;MPI_Reduce;poll;op": 5, "main;a.c:5;MPI_Reduce;poll": 15, "main;a.c:6": 80} {
		n := profile.Root
		for name := range strings.SplitSeq(path, ";") {
			f := frames[name]
			f.Name = name
			n = b.Tree.Child(n, b.Tree.Intern(f))
		}
		b.Add(metric, n, location, x)
	}
	p := b.Profile()
	for _, c := range []struct {
		profile.Reduction
		want map[string]float64
	}{
		{profile.Reduction{MinShare: 0.21}, map[string]float64{"main": 20, "main;a.c:6": 80}},
		{profile.Reduction{MinParentShare: 0.2, MinShare: 0.06}, map[string]float64{"main;a.c:5;MPI_Reduce;poll": 20, "main;a.c:6": 80}},
		{profile.Reduction{MinParentShare: 0.3}, map[string]float64{"main": 20, "main;a.c:6": 80}},
		{profile.Reduction{MaxDepth: 2, FunctionsOnly: true}, map[string]float64{"main": 80, "main;MPI_Reduce": 20}},
		{profile.Reduction{Internals: []string{"MPI"}, NoCallSites: true}, map[string]float64{"main;MPI_Reduce": 15, "main;MPI_Reduce;op": 5, "main;a.c:6": 80}},
		{profile.Reduction{NeedLines: true}, map[string]float64{"main;a.c:5": 15, "main;a.c:5;op": 5, "main;a.c:6": 80}},
		{profile.Reduction{Keep: []string{"MPI_*"}}, map[string]float64{"": 80, "MPI_Reduce": 20}},
	} {
		cells, _ := profiletest.Cells(t, orPanic(profile.Reduce(p, c.Reduction)))
		got := map[string]float64{}
		for cell, x := range cells {
			got[cell.Path] = x
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.Reduction, got, c.want)
		}
	}
}

func withFormulaMetrics() *profile.Profile {
	b := profile.NewBuilder()
	work, time := b.AddMetric(profile.Metric{Name: "work (all)"}), b.AddMetric(profile.Metric{Name: "cpu-time", Unit: "s"})
	f := b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "f"}))
	for rank, values := range [][2]float64{{10, 1}, {6, 3}, {0, 0}} {
		l := b.AddLocation(profiletest.Rank(rank))
		b.Add(work, f, l, values[0])
		b.Add(time, f, l, values[1])
	}
	return b.Profile()
}

func TestFormulas(t *testing.T) {
	p := withFormulaMetrics()
	for text, want := range map[string]float64{"work (all) / cpu-time": 4, "x=(WORK (ALL) - 2 * cpu-time) / 8": 1, "cpu-time / 0": math.NaN()} {
		got := orPanic(profile.Flat(p, orPanic(p.Shape().Measure(text)), nil)).Self[1]
		if cmp.Compare(got, want) != 0 {
			t.Errorf("%s is %v, not %v", text, got, want)
		}
	}
	rate := orPanic(profile.Imbalance(p, orPanic(p.Shape().Measure("work (all) / cpu-time")), profile.ImbalanceOptions{})).Rows[0]
	if rate.Mean != 6 || rate.Percentiles[0] != 2 {
		t.Errorf("rates of 10, 2 and none gave %+v", rate)
	}
	for text, words := range map[string]string{"cpu-time/2": "spaces", "1 + 2": "no metric", "cpu-time + ": "operand", "(cpu-time": "missing", "x + 1": `no metric "x"`} {
		if _, err := p.Shape().Measure(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", text, err, words)
		}
	}
}

func FuzzMeasure(f *testing.F) {
	f.Add("x=(work (all) - 2) / cpu-time")
	p := withFormulaMetrics()
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := p.Shape().Measure(text); err == nil && math.IsInf(orPanic(profile.Flat(p, m, nil)).Total[0], 0) {
			t.Error("the result is infinite")
		}
	})
}
