package panes

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func partOf(b *profile.Builder, root *os.Root) page.Part {
	p := b.Profile()
	open := func() (profile.Source, error) { return p, nil }
	return New(&page.Run{Profile: open, Lines: open, Sources: root})
}

func TestOnlyNamedFilesUnderTheRootAreShown(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"outside.go": "outside", "root/a.go": "a", "root/pkg/b.go": "b", "root/unnamed.go": "unnamed", "root/proc.go": "ours",
		"root/big.go": strings.Repeat("x", maxSourceBytes+1), "root/binary.go": "\x00",
	} {
		name = filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(name), 0o777))
		must(0, os.WriteFile(name, []byte(text), 0o666))
	}
	if err := os.Symlink(filepath.Join(dir, "outside.go"), filepath.Join(dir, "root/link.go")); err != nil {
		t.Log("links are not tested:", err)
	}
	named := map[string]string{
		"/build/app/a.go": "a", "/build/app/pkg/b.go": "b", "example.com/app/pkg/b.go": "b", `C:\app\pkg\b.go`: "b", "./a.go": "a",
		"/build/app/big.go": "", "/build/app/binary.go": "", "/build/app/link.go": "", "/build/app/pkg": "",
		"../outside.go": "", filepath.Join(dir, "outside.go"): "", "runtime/proc.go": "",
	}
	b := profile.NewBuilder()
	for file := range named {
		b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "in " + file, File: file}))
	}
	root := must(os.OpenRoot(filepath.Join(dir, "root")))
	defer root.Close()
	part := partOf(b, root)
	named["unnamed.go"], named["/build/app/unnamed.go"], named[""] = "", "", ""
	for file, want := range named {
		got := must(part.Questions["profile-text"](page.Args{"file": file})).(sourceText)
		if got.Text != want || (got.Missing != "") != (want == "") {
			t.Errorf("%s: got %.20q (%s), want %q", file, got.Text, got.Missing, want)
		}
	}
	if _, err := partOf(profile.NewBuilder(), nil).Questions["profile-text"](page.Args{"file": "panes.go"}); err == nil {
		t.Error("a file was looked for without a root")
	}
}

func TestOneStragglerShowsAmongManyRanks(t *testing.T) {
	const ranks, straggler = 100_000, 76_543
	b := profile.NewBuilder()
	metric, solve := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "solve"}))
	for rank := range int64(ranks) {
		l := profile.Nowhere
		l.Host, l.Rank = fmt.Sprint("n", rank/50), rank
		at := b.AddLocation(l)
		if b.Add(metric, solve, at, 1); rank == straggler {
			b.Add(metric, solve, at, 3)
		}
	}
	part := partOf(b, nil)
	spread := func(under string) spreadAnswer {
		return must(part.Questions["profile-spread"](page.Args{"node": "0", "by": "total", "under": under})).(spreadAnswer)
	}
	top := spread("")
	at := straggler / 98
	if len(top.Cells) > maxCells || top.Cells[at] != [2]page.Number{4, 1} || top.Cells[at+1] != [2]page.Number{1, 0.25} || top.Peaks[at] != *top.Worst {
		t.Errorf("%d cells, and around the straggler %v", len(top.Cells), top.Cells[at-1:at+2])
	}
	if want := (cell{"15.30.43", "rank 76543"}); *top.Worst != want || top.Stats["max"] != 4 {
		t.Errorf("the worst is %v with %v, want %v", top.Worst, top.Stats, want)
	}
	if hosts, host, rank := top.Groups["15"][0], spread("15").Groups["15.30"][0], spread("15.30").Groups["15.30.43"][0]; hosts != 5003 || host != 53 || rank != 4 {
		t.Errorf("its hundred hosts have %v, its host %v, and it %v", hosts, host, rank)
	}
	size := 0
	must(part.Save(func(question string, args page.Args) (any, error) {
		answer, err := part.Questions[question](args)
		size += len(must(json.Marshal(answer)))
		return answer, err
	}))
	if size > 1<<20 {
		t.Errorf("one function takes %d bytes of the single file", size)
	}
}
