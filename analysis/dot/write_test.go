package dot_test

import (
	"fmt"
	"html"
	"os/exec"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/dot"
	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/internal/testenv"
)

func write(t *testing.T, values map[string]float64) string {
	var out strings.Builder
	if err := dot.Write(&out, profiletest.Of(values), 0); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRecursionCountsOnce(t *testing.T) {
	got := write(t, map[string]float64{"a;b;a;b": 6, "a": 4, "a;rare": 0.001})
	for _, want := range []string{`2 of 3 functions`, `a\ntotal 10s (100.0%)\nself 4s`, `b\ntotal 6s (60.0%)`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
	if strings.Count(got, `[label=" 6s"`) != 2 || strings.Contains(got, "dashed") {
		t.Errorf("want a direct call of 6 s each way in\n%s", got)
	}
}

func TestCallsBridgeWhatIsLeftOut(t *testing.T) {
	values := map[string]float64{}
	for i := range 1000 {
		values[fmt.Sprintf("main;handler%d;send", i)] = 1
	}
	if got := write(t, values); !strings.Contains(got, "2 of 1002") || strings.Count(got, "->") != 1 || !strings.Contains(got, "dashed") {
		t.Error(got)
	}
}

func TestGraphvizShowsNamesAsTheyAre(t *testing.T) {
	const name = `f<"\N">&lt] x\`
	cmd := exec.Command(testenv.Tool(t, "dot"), "-Tsvg")
	cmd.Stdin = strings.NewReader(write(t, map[string]float64{name + ";two\nlines\xff": 1}))
	if svg, err := cmd.CombinedOutput(); err != nil || !strings.Contains(html.UnescapeString(string(svg)), ">"+name+"</text>") {
		t.Errorf("%v: %s", err, svg)
	}
}
