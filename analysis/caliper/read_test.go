package caliper

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/testenv"
)

const small = `{"data": [[0, 2e9, 0], [1, 3e9, 1]], "columns": ["mpi.rank", "sum#time.duration.ns", "path"],
"column_metadata": [{"is_value": true}, {"is_value": true}, {"is_value": false}],
"nodes": [{"label": "main"}, {"label": "solve", "parent": 0}], "cluster": "c"}`

func TestSmall(t *testing.T) {
	want := map[profiletest.Cell]float64{
		{Metric: "time", Path: "main", Location: profiletest.Rank(0)}:       2,
		{Metric: "time", Path: "main;solve", Location: profiletest.Rank(1)}: 3,
	}
	for _, text := range []string{small, bom + strings.ReplaceAll(small, "\n", "\r\n")} {
		p, err := Read(strings.NewReader(text))
		if err != nil || !Recognize([]byte(text)) {
			t.Fatalf("%q is not recognised or read: %v", text, err)
		}
		if got, _ := profiletest.Cells(t, p); !maps.Equal(got, want) || p.Shape().Metadata["cluster"] != "c" {
			t.Errorf("got %v and %v", got, p.Shape().Metadata)
		}
	}
	for n := range len(small) {
		if _, err := Read(strings.NewReader(small[:n])); err == nil {
			t.Errorf("%d bytes were read", n)
		}
	}
}

func TestColumnsWithOneNameStayApart(t *testing.T) {
	p, err := Read(strings.NewReader(`{"data": [[1.5, 2.5, 0]], "columns": ["sum#time.duration", "time", "path"],
		"column_metadata": [{"is_value": true}, {"is_value": true}, {}], "nodes": [{"label": "main"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for metric, want := range map[string]float64{"time": 1.5, "time (column 2)": 2.5} {
		_, total := profiletest.ByName(t, p, metric)
		profiletest.Near(t, metric, total[""], want, 15)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(small)
	f.Add(small[:len(small)/2])
	f.Add(strings.Replace(small, `"parent": 0`, `"parent": 1`, 1))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Read(strings.NewReader(text)); err == nil {
			profiletest.Cells(t, p)
		}
	})
}

func readCorpus(t *testing.T, name string, nodes, roots, ranks int, seconds float64) *profile.Profile {
	text, err := os.ReadFile(testenv.Corpus(t, "caliper/"+name))
	if err != nil {
		t.Fatal(err)
	}
	p, err := Read(strings.NewReader(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	s := p.Shape()
	if got, want := [3]int{s.Tree.Len() - 1, len(s.Tree.Children().Of(profile.Root)), len(s.Locations)}, [3]int{nodes, roots, ranks}; got != want {
		t.Errorf("nodes, roots and ranks are %v, want %v", got, want)
	}
	_, total := profiletest.ByName(t, p, "")
	profiletest.Near(t, "time", total[""], seconds, 12)
	return p
}

func TestCPI(t *testing.T) {
	_, total := profiletest.ByName(t, readCorpus(t, "cpi/cpi-callpath-profile.json", 127, 3, 4, 2.299906), "count")
	profiletest.Near(t, "count", total[""], 460, 12)
}

func TestLULESH(t *testing.T) {
	p := readCorpus(t, "lulesh/lulesh-annotation-profile.json", 24, 1, 8, 47.119212)
	const hot = "main;LagrangeLeapFrog;LagrangeNodal;CalcForceForNodes;CalcVolumeForceForElems;CalcHourglassControlForElems;CalcFBHourglassForceForElems"
	if got := profiletest.HotPath(t, p); got != hot {
		t.Errorf("the hot path is %s", got)
	}
	m, err := p.Shape().Measure("")
	if err != nil {
		t.Fatal(err)
	}
	spreads, err := profile.Imbalance(p, m, profile.ImbalanceOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []struct {
		name           string
		sum, imbalance float64
		worst          []int64
	}{
		{"CalcFBHourglassForceForElems", 9.578883, 1.066299, []int64{5, 6, 0, 3, 1}},
		{"CalcKinematicsForElems", 5.925872, 1.225372, []int64{4, 1, 2, 7, 3}},
		{"IntegrateStressForElems", 5.802035, 1.362010, []int64{7, 2, 4, 1, 3}},
		{"CalcHourglassControlForElems", 4.594472, 1.043127, []int64{5, 0, 3, 7, 4}},
	} {
		got := spreads.Rows[i]
		profiletest.Near(t, want.name, got.Sum, want.sum, 12)
		profiletest.Near(t, want.name+"'s imbalance", got.Imbalance, want.imbalance, 7)
		sameRank := func(l profile.Located, rank int64) bool { return l.Location.Rank == rank }
		if name := p.Shape().Tree.Frame(got.Node).Name; name != want.name || !slices.EqualFunc(got.Worst, want.worst, sameRank) {
			t.Errorf("row %d is %s with %v, want %v", i, name, got.Worst, want)
		}
	}
	if got := spreads.Rows[0].Histogram; got != [10]int{1, 0, 1, 0, 1, 1, 0, 2, 0, 2} {
		t.Errorf("the histogram is %v", got)
	}

	// Hatchet's filter loses the time of what it drops. Ours moves it up, so only the kept contexts' own time compares.
	self, err := p.Sum(p.Shape().Default, nil)
	if err != nil {
		t.Fatal(err)
	}
	kept := 0.0
	heavy := profile.Filter(p, func(n profile.Node) bool {
		if self[n]/8 <= 0.1 {
			return false
		}
		kept += self[n] / 8
		return true
	})
	if n := heavy.Shape().Tree.Len() - 1; n != 14 {
		t.Errorf("the filter keeps %d nodes, want 14", n)
	}
	profiletest.Near(t, "the kept time", kept, 5.771081875, 12)
}
