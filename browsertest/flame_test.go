package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sdekit/sdekit/internal/profilegen"
)

const markupName = `</script><img src=x onerror="document.title='ran'">`

// twoRuns writes profiles between which old vanished, solve grew, and a name with markup appeared.
func twoRuns(t *testing.T) []string {
	paths := []string{filepath.Join(t.TempDir(), "before.folded"), filepath.Join(t.TempDir(), "after.folded")}
	check(t, os.WriteFile(paths[0], []byte("main;solve 10\nmain;solve;solve 5\nmain;old 25\nmain;read 7\n"), 0o666))
	check(t, os.WriteFile(paths[1], []byte("main;solve 10\nmain;solve;solve 10\nmain;solve;"+markupName+" 40\nmain;read;resolve 15\nmain;read 5\n"), 0o666))
	return paths
}

// wantChosen compares a flame graph's status line with the total in the first row of that name.
func (b tab) wantChosen(view, name string, rows []map[string]string) {
	b.t.Helper()
	want := rows[slices.IndexFunc(rows, func(row map[string]string) bool { return row["name"] == name })]["total"]
	got := value[[2]string](b, fmt.Sprintf(`{ const e = document.querySelector("#%s .flame-status"); [e.firstChild.textContent, e.dataset.value] }`, view))
	if got[0] != name || !same(got[1], want) {
		b.t.Errorf("%s: the chosen call is %q, want %s with %s", view, got, name, want)
	}
}

// clickFlame clicks at a share of a row's width.
func (b tab) clickFlame(view string, row int, share float64) tab {
	at := value[[2]float64](b, fmt.Sprintf(`{
		const r = document.querySelector("#%s canvas").getBoundingClientRect();
		[r.x + r.width * %v, r.y + flameRow * %d.5] }`, view, share, row))
	return b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func TestFlameGraphs(t *testing.T) {
	runs := twoRuns(t)
	tree, changes := table(t, "tree", runs[1]), table(t, "diff", "--tree", runs[0], runs[1])
	functions, path := table(t, "diff", runs[0], runs[1]), table(t, "hot-path", runs[1])
	bothWays(t, "flame", runs, func(t *testing.T, b tab) {
		wantPath := func(want ...string) {
			t.Helper()
			if got := b.texts("#flame .flame-crumbs a"); !slices.Equal(got, want) {
				t.Errorf("zoomed to %q, want %q", got, want)
			}
		}
		b.clickFlame("flame", 2, 0.76).wantChosen("flame", "read", tree)
		wantPath("all", "main", "read")
		b.click("#flame .flame-crumbs a").press(strings.Repeat(kb.ArrowDown, 3)).wantChosen("flame", markupName, tree)
		b.press(kb.Enter)
		wantPath("all", "main", "solve", markupName)
		b.press(kb.Escape)
		wantPath("all", "main", "solve")
		value[bool](b, `history.back(); true`)
		b.waitFor(`document.querySelectorAll("#flame .flame-crumbs a").length === 4`)

		// Of 80, solve has 60 with its recursion, and resolve 15.
		b.click("#flame .flame-crumbs a").press("/" + kb.Backspace + "SOLVE") // the driver types a key even if the page took it
		if got := b.texts("#flame output")[0]; value[bool](b, `saved === null`) && got != "2 names: 75, 93.8% of all" {
			t.Errorf("the search found %q", got)
		}
		marked := value[[]bool](b, `{
			const c = document.querySelector("#flame canvas");
			[0.7, 0.95].map(x => c.getContext("2d").getImageData(c.width * x, 2.5 * flameRow, 1, 1).data.join() === "240,228,66,255") }`)
		if !slices.Equal(marked, []bool{true, false}) {
			t.Errorf("solve and read are marked: %v", marked)
		}

		b.click(`[data-view="diff"]`).wantRows("#diff", functions, "name", "self")
		b.screenshot("diff")
		b.clickFlame("diff", 2, 0.7).wantChosen("diff", "old", changes)

		b.click(`[data-view="summary"]`).waitFor(summarised)
		b.wantRows("#summary-changes", functions, "name", "self")
		b.wantRows("#summary-hot-path", path, "name", "total")
		if got := b.texts("#summary h2"); !slices.Equal(got, []string{"Since the earlier run", "Hot path"}) {
			t.Errorf("the findings are %q", got)
		}
		if value[bool](b, `document.title === "ran" || document.images.length > 0`) {
			t.Error("a name was taken for markup")
		}
	})
}

func TestFlameTimings(t *testing.T) {
	if os.Getenv("SDEKIT_TIMINGS") == "" {
		t.Skip("set SDEKIT_TIMINGS on an idle machine")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "large.pprof"))
	check(t, err)
	check(t, profilegen.CPU(500_000, 1).Write(file))
	check(t, file.Close())
	b := newTab(t)
	timed := func(what string, limit time.Duration, do func()) {
		start := time.Now()
		do()
		took := time.Since(start)
		if t.Log(what, took); took > limit {
			t.Errorf("%s took over %v", what, limit)
		}
	}
	timed("first picture", 3*time.Second, func() { b.open(served(t, file.Name()) + "#view=flame") })
	b.screenshot("flame-large")
	for i := range 3 {
		from := value[string](b, `location.hash`)
		timed("zoom "+strconv.Itoa(i), 200*time.Millisecond, func() { b.clickFlame("flame", 2, 0.01) })
		if value[string](b, `location.hash`) == from {
			t.Fatal("the click did not zoom")
		}
	}
	timed("zoom out", 200*time.Millisecond, func() { b.click("#flame .flame-crumbs a") })
	timed("first summary", 3*time.Second, func() { b.open(served(t, file.Name())).waitFor(summarised) })
}
