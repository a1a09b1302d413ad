package browsertest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/testenv"
)

const summarised = `document.querySelector(".summary-cards") !== null && !document.querySelector("#summary article[aria-busy]")`

// waitFor ends when a condition holds, or with the tab's time.
func (b tab) waitFor(condition string) tab {
	for !value[bool](b, condition) {
		time.Sleep(5 * time.Millisecond)
	}
	return b.do()
}

// facts returns the name and the unrounded value of each row under an element.
func (b tab) facts(selector string) [][2]string {
	return value[[][2]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => [e.dataset.name, e.dataset.value])`, selector+" tr[data-name]"))
}

func (b tab) wantRows(selector string, want []map[string]string, name, column string) {
	b.t.Helper()
	got := b.facts(selector)
	want = slices.DeleteFunc(slices.Clone(want), func(row map[string]string) bool { return row[column] == "0" })
	if !slices.EqualFunc(got, want, func(g [2]string, w map[string]string) bool { return g[0] == w[name] && same(g[1], w[column]) }) {
		b.t.Errorf("%s has %q, want the %s of %v", selector, got, column, want)
	}
}

func TestSummaryOfATrace(t *testing.T) {
	chain := testenv.Corpus(t, "otf2/planted-chain")
	path, waits := table(t, "hot-path", chain), string(run(t, "sdectl", "waits", chain))
	whole := table(t, "efficiency", chain)[0]
	factors := []map[string]string{
		{"name": "Load balance", "value": whole["load_balance"]}, {"name": "Serialisation", "value": whole["serialisation"]},
		{"name": "Transfer", "value": whole["transfer"]}, {"name": "Parallel efficiency", "value": whole["parallel"]},
	}
	excess := func(row map[string]string) float64 {
		most, _ := strconv.ParseFloat(row["max"], 64)
		mean, _ := strconv.ParseFloat(row["mean"], 64)
		return most - mean
	}
	worst := table(t, "imbalance", "--metric", "work", "--per-rank", chain)
	slices.SortStableFunc(worst, func(a, b map[string]string) int { return int(1e9 * (excess(b) - excess(a))) })

	bothWays(t, "summary", []string{chain}, func(t *testing.T, b tab) {
		b.waitFor(summarised).screenshot("summary")
		b.wantRows("#summary-hot-path", path, "name", "total")
		b.wantRows("#summary-efficiency", factors, "name", "value")
		b.wantRows("#summary-imbalance", worst[:3], "name", "imbalance")
		causes := b.facts("#summary-waits")
		if len(causes) == 0 || !strings.HasPrefix(causes[0][0], "produce on rank 0 made others wait 600 ms") || !same(causes[0][1], "0.6") {
			t.Errorf("the causes are %q", causes)
		}
		for _, cause := range causes {
			if !strings.Contains(waits, cause[0]) {
				t.Errorf("%q is not in\n%s", cause[0], waits)
			}
		}
		// The link's metric and context are the cause's.
		b.do().open(strings.Replace(value[string](b, `document.querySelector("#summary-waits td a").href`), "view=profile", "view=flame", 1))
		if got := b.texts("#flame .flame-crumbs a, #flame option:checked"); !slices.Equal(got, []string{"delay_short", "all", "main", "produce"}) {
			t.Errorf("the first cause links to %q", got)
		}
	})
}
