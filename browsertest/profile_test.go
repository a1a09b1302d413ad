package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sdekit/sdekit/internal/profilegen"
)

const (
	paneMarkup = `<img src=x onerror="document.title='ran'"></script>`
	chosenCall = `#profile-calls [aria-selected="true"]`
)

// threeProcesses returns a folder of profiles, and one with the source file that they name.
func threeProcesses(t *testing.T) (profiles, sources string) {
	profiles, sources = t.TempDir(), t.TempDir()
	for seed := range uint64(3) {
		p := profilegen.CPU(20, seed)
		for _, f := range p.Function {
			f.Name, f.Filename = f.Name+paneMarkup, "/build/app/solve.go"
		}
		file, err := os.Create(filepath.Join(profiles, fmt.Sprint(seed, ".pprof")))
		check(t, err)
		check(t, p.Write(file))
		check(t, file.Close())
	}
	check(t, os.WriteFile(filepath.Join(sources, "solve.go"), []byte(strings.Repeat("// "+paneMarkup+"\r\n", 2000)), 0o666))
	return profiles, sources
}

// paneRows returns rows' ids, names, states, lines and values.
func (b tab) paneRows(selector string) []map[string]string {
	return value[[]map[string]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => ({
		id: e.dataset.id ?? "", open: e.ariaExpanded ?? "", name: e.querySelector(".name")?.textContent ?? "solve.go:" + e.dataset.line,
		self: e.querySelector(".self")?.dataset.value ?? "", total: e.querySelector(".total")?.dataset.value ?? ""}))`, selector))
}

func rowWith(rows []map[string]string, column, text string) map[string]string {
	if i := slices.IndexFunc(rows, func(row map[string]string) bool { return row[column] == text }); i >= 0 {
		return rows[i]
	}
	return nil
}

// wantPane compares some rows of the page with those of a command that have the same key.
func (b tab) wantPane(selector, key string, want []map[string]string, columns ...string) {
	b.t.Helper()
	got := b.paneRows(selector)
	if len(got) == 0 {
		b.t.Errorf("there is no %s", selector)
	}
	for _, row := range got {
		other := rowWith(want, key, row[key])
		if row["name"] != other["name"] || slices.ContainsFunc(columns, func(c string) bool { return !same(row[c], other[c]) }) {
			b.t.Errorf("%s: got %v, want %v", selector, row, other)
		}
	}
}

func (b tab) wantSpread(want map[string]string) {
	b.t.Helper()
	for figure, column := range map[string]string{"imbalance": "imbalance", "min": "min", "median": "p50", "mean": "mean", "max": "max"} {
		if got := value[string](b, `document.querySelector("#profile-spread .`+figure+`").dataset.value`); !same(got, want[column]) {
			b.t.Errorf("%s of %s: got %s, want %s", figure, want["name"], got, want[column])
		}
	}
}

func TestProfilePanes(t *testing.T) {
	profiles, sources := threeProcesses(t)
	tree, flat, hot := table(t, "tree", profiles), table(t, "flat", profiles), table(t, "hot-path", profiles)
	bothWays(t, "profile", []string{profiles, "--sources", sources}, func(t *testing.T, b tab) {
		chosen := func() map[string]string { return b.paneRows(chosenCall)[0] }
		wantTree := func(want []map[string]string) {
			t.Helper()
			b.wantPane(`#profile-calls [aria-expanded="true"]`, "id", want, "self")
			b.wantPane(`#profile-calls > :not([aria-expanded="true"])`, "id", want, "total")
		}
		end := hot[len(hot)-1]
		if chosen()["id"] != end["id"] {
			t.Fatalf("the view opens on %v, and the hot path ends at %v", chosen(), end)
		}
		wantTree(tree)
		b.wantSpread(rowWith(table(t, "imbalance", "--contexts", "--inclusive", profiles), "id", end["id"]))

		b.waitFor(`document.querySelector("#profile-source").ariaBusy === "false"`)
		b.wantPane("#profile-source [data-line]:has(.self)", "name", table(t, "flat", "--lines", profiles), "self", "total")
		if got := b.texts("#profile-source .chosen code"); !slices.Equal(got, []string{"// " + paneMarkup}) {
			t.Errorf("the chosen line is %q", got)
		}

		if b.press(kb.ArrowLeft); chosen()["id"] != end["parent"] {
			t.Errorf("left went to %v, want the parent of %v", chosen(), end)
		}
		if b.press(kb.Enter); chosen()["open"] != "false" {
			t.Errorf("Enter left %v open", chosen())
		}
		if b.press(kb.ArrowRight).press(kb.ArrowRight).press(kb.Enter).do(chromedp.Reload()); chosen()["id"] != end["id"] || chosen()["open"] != "true" {
			t.Errorf("after right, right, Enter and reloading, the row is %v", chosen())
		}
		b.click(`#profile-metrics [data-id="0"]`)
		wantTree(table(t, "tree", "--metric", b.texts("#profile-metrics .name")[0], profiles))

		last := tree[len(tree)-1]
		if value[string](b, `location.hash = "view=profile&node=`+last["id"]+`"`); b.do().paneRows(chosenCall)[0]["id"] != last["id"] {
			t.Errorf("a link to %v chose %v", last, chosen())
		}

		b.click("#profile-flat").wantPane("#profile-calls > :not(.faint)", "name", flat, "self", "total")
		if chosen()["name"] != flat[0]["name"] {
			t.Errorf("flat begins with %v, want %v", chosen(), flat[0])
		}
		spread := rowWith(table(t, "imbalance", profiles), "name", flat[0]["name"])
		b.wantSpread(spread)
		b.click("#profile-spread a")
		if got := b.texts(`#profile-places [aria-selected="true"] .name`); len(got) != 1 || !strings.HasPrefix(spread["worst"], got[0]) {
			t.Errorf("the worst location is %q, want the first of %s", got, spread["worst"])
		}

		b.click("#profile-callers").click(chosenCall + " .twist")
		callers := table(t, "callers", "--levels", "1", "--function", flat[0]["name"], profiles)
		b.wantPane(`#profile-calls [aria-level="2"]`, "name", callers[2:], "self", "total")
		if value[bool](b, `document.title === "ran" || !!document.querySelector("#profile img")`) {
			t.Error("a name became markup")
		}
	})
}

func TestProfileTimings(t *testing.T) {
	if os.Getenv("SDEKIT_TIMINGS") == "" {
		t.Skip("set SDEKIT_TIMINGS on an idle machine")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "large.pprof"))
	check(t, err)
	check(t, profilegen.CPU(500_000, 1).Write(file))
	check(t, file.Close())
	b := newTab(t)
	b.timed("first picture", 3*time.Second, func() { b.open(served(t, file.Name()) + "#view=profile") })
	time.Sleep(time.Second) // the user looks at it
	for _, target := range []string{
		chosenCall + " .twist", `#profile-metrics [data-id="0"]`, "#profile-flat", "#profile-total", "#profile-callers", chosenCall + " .twist",
	} {
		b.timed(target, 200*time.Millisecond, func() { b.click(target) })
	}
}
