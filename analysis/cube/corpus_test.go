package cube

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/testenv"
)

func corpusFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(testenv.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func corpusTable(t *testing.T, name string) [][]string {
	rows, err := csv.NewReader(bytes.NewReader(corpusFile(t, name))).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatal(name, len(rows), err)
	}
	return rows
}

func number(t *testing.T, text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestCorpus(t *testing.T) {
	for _, c := range []struct {
		name             string
		nodes, locations int
		time, visits     float64
		top              string
		topTime          float64
		hasTables        bool
	}{
		{"blast-p64/profile", 32, 64, 2869.10613, 6278914, "ComputeCornerForces", 1120.66028, true},
		{"call-tree-test/call_tree_test", 18, 1, 74.0505353, 72, "a3", 30.0003789, true},
		{"cpi/profile", 11 - 1, 4, 20.222508, 1200973, "MPI_Bcast", 8.66566331, false}, // see TestRegionsWithOneNameMerge
		{"kripke-p8/profile", 14, 8, 148.63151, 401106, "LTimes", 59.9944455, false},
	} {
		t.Run(path.Dir(c.name), func(t *testing.T) {
			p := mustRead(t, corpusFile(t, "cubex/"+c.name+".cubex"))
			if s := p.Shape(); s.Tree.Len()-1 != c.nodes || len(s.Locations) != c.locations {
				t.Errorf("%d nodes and %d locations, want %d and %d", s.Tree.Len()-1, len(s.Locations), c.nodes, c.locations)
			}
			self, total := profiletest.ByName(t, p, "")
			_, visits := profiletest.ByName(t, p, "visits")
			profiletest.Near(t, "time", total[""], c.time, 9)
			profiletest.Near(t, "visits", visits[""], c.visits, 15)
			profiletest.Near(t, c.top, self[c.top], c.topTime, 9)
			if c.hasTables {
				self, total := profiletest.Cells(t, p)
				checkTable(t, p.Shape(), self, "cubex/"+path.Dir(c.name)+"/excl.csv")
				checkTable(t, p.Shape(), total, "cubex/"+path.Dir(c.name)+"/incl.csv")
			}
		})
	}
}

// Score-P recorded both MPI_Bcast and its own wrapper of that name, under the same caller.
func TestRegionsWithOneNameMerge(t *testing.T) {
	members, err := unpack(bytes.NewReader(corpusFile(t, "cubex/cpi/profile.cubex")))
	if err != nil {
		t.Fatal(err)
	}
	a, err := readAnchor(members["anchor.xml"])
	if err != nil || len(a.calls) != 11 {
		t.Fatalf("want 11 calls: %v, %v", a, err)
	}
	call, wrapper := a.calls[6], a.calls[8]
	if f, g := a.regions[call.region], a.regions[wrapper.region]; call.parent != wrapper.parent || f.Name != g.Name || f.File == g.File {
		t.Errorf("%v and %v are not siblings that differ in their file", f, g)
	}
}

// checkTable compares with Cube's own dump, which numbers calls in pre-order.
func checkTable(t *testing.T, s *profile.Shape, cells map[profiletest.Cell]float64, name string) {
	rows := corpusTable(t, name)
	for _, row := range rows[1:] {
		cell := profiletest.Cell{Path: profiletest.Path(s.Tree, profile.Node(number(t, row[0]))+1), Location: s.Locations[int(number(t, row[1]))]}
		for i := 2; i < len(row) && !t.Failed(); i++ {
			if cell.Metric = rows[0][i]; cell.Metric != "min_time" && cell.Metric != "max_time" {
				digits := 15
				if cell.Metric == "time" {
					digits = 6
				}
				profiletest.Near(t, name+" "+cell.Metric+" of "+cell.Path, cells[cell], number(t, row[i]), digits)
			}
		}
	}
}

func TestScalascaReports(t *testing.T) {
	for _, name := range []string{"ping-pong", "planted-chain", "planted-late-receiver", "planted-drift"} {
		t.Run(name, func(t *testing.T) {
			name := "otf2/" + name + "/expected-scalasca"
			self, _ := profiletest.Cells(t, mustRead(t, corpusFile(t, name+".cubex")))
			got := map[string]float64{}
			for c, x := range self {
				got[c.Metric+" "+strings.ReplaceAll(c.Path, ";", "/")+" "+strconv.FormatInt(c.Location.Rank, 10)] += x
			}
			for _, row := range corpusTable(t, name+".csv")[1:] {
				key := strings.Join(row[:3], " ")
				if want := number(t, row[3]); math.Abs(want) > rounding {
					profiletest.Near(t, key, got[key], want, 9)
					delete(got, key)
				}
			}
			for key, x := range got {
				if math.Abs(x) > rounding {
					t.Errorf("%s is %v, want 0", key, x)
				}
			}
		})
	}
}

// rounding is what a subtraction of equal times may leave.
const rounding = 1e-12
