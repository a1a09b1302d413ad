package main

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A viewRow is a row of any view of a profile.
type viewRow struct {
	Name, Worst, Histogram            string
	Self, Total, Mean, Imbalance, Sum float64
	OnlyIn                            string  `json:"only_in"`
	TotalRatio                        float64 `json:"total_ratio"`
}

func viewRows(t *testing.T, args ...string) (rows []viewRow) {
	t.Helper()
	if err := json.Unmarshal([]byte(inProcess(t, append(args, "--format", "json")...)), &rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

func wantNames(t *testing.T, rows []viewRow, want string) {
	t.Helper()
	var names []string
	for _, r := range rows {
		names = append(names, r.Name)
	}
	if got := strings.Join(names, " > "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantDigits(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 5e-7*math.Abs(want)) {
		t.Errorf("%s is %v, not %v", what, got, want)
	}
}

func stacksFile(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stacks.folded")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTreeForPeople(t *testing.T) {
	got := inProcess(t, "tree", "--top", "4", stacksFile(t, "main;solve;dot 60", "main;solve 10", "main;read 25", "main;read;parse 2", "main;log 3"))
	contains(t, got, "└ main …\n", " ├ solve\n", " │ └ dot\n", " └ read …\n", "… 2 more; --top 0 shows all", "70.0%")
}

func TestCallersCommand(t *testing.T) {
	rows := viewRows(t, "callers", "-f", "al*", stacksFile(t, "main;a;alloc 1", "main;b;alloc;grow;alloc 4", "main 9"))
	wantNames(t, rows[1:], "alloc > b > main > a > main")
	wantDigits(t, "alloc by way of b", rows[2].Total, 4)
}

func TestDiffCommand(t *testing.T) {
	a := stacksFile(t, "main;solve 900", "main;io 96", "main;tiny 1", "main;old 3")
	b := stacksFile(t, "main;solve 876", "main;io 116", "main;tiny 6", "main;new 2")
	rows := viewRows(t, "diff", a, b)
	wantNames(t, rows, "solve > io > tiny > old > new > main")
	if rows[0].Self != -24 || rows[2].TotalRatio != 6 || rows[3].Self != -3 || rows[3].OnlyIn != "a" || rows[4].OnlyIn != "b" {
		t.Errorf("got %+v", rows)
	}
	contains(t, inProcess(t, "diff", "--tree", a, b), "├ io", "+20.8%", "only in B")
	for flags, want := range map[string]string{
		"--fail-above 25": "", "--fail-above 20%": "io grew from 96 to 116", "--fail-above 20 --tree": "main > io grew", "--fail-above 25 --floor 0.4": "tiny grew",
	} {
		var notes strings.Builder
		root := newRoot()
		root.SetArgs(append([]string{"diff", a, b}, strings.Fields(flags)...))
		root.SetOut(t.Output())
		root.SetErr(&notes)
		err := root.Execute()
		if status, failed := errors.AsType[*exitStatus](err); want == "" && err != nil || want != "" && (!failed || status.code != regressed) {
			t.Errorf("%s: got %v", flags, err)
		}
		contains(t, notes.String(), want)
	}
}

func TestOutputIsLinearInDepth(t *testing.T) {
	const depth = 20_000
	file := stacksFile(t, strings.Repeat("f;g;", depth/2)+"=leaf 1")
	for _, command := range []string{"flat", "tree", "hot-path", "callers -f =leaf", "imbalance --contexts --inclusive", "diff --tree " + file} {
		for _, format := range []string{"table", "csv"} {
			args := append(strings.Fields(command), file, "--format", format)
			if command == "tree" {
				args = append(args, "--top", "0")
			}
			if out := inProcess(t, args...); len(out) > 200*depth || format == "csv" && !strings.Contains(out, "\n'=leaf,") {
				t.Errorf("%s as %s: %d bytes, or the leaf is not text", command, format, len(out))
			}
		}
	}
}
