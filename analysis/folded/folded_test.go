package folded_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/folded"
	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/testenv"
)

func read(t *testing.T, text string) (byPath map[string]float64, notes []string) {
	t.Helper()
	p, err := folded.Read(strings.NewReader(text))
	if err != nil || !folded.Recognize([]byte(text)) {
		t.Fatalf("%q is not recognised, or: %v", text, err)
	}
	byPath = map[string]float64{}
	self, _ := profiletest.Cells(t, p)
	for cell, x := range self {
		byPath[cell.Path] = x
	}
	return byPath, p.Shape().Notes
}

func TestWaysToSaveAFile(t *testing.T) {
	const text = "main;f(int, char) 1.5\nmain 2\nmain;f(int, char) 1e0\n"
	for _, variant := range []string{
		text, "\ufeff" + text, strings.TrimSpace(text), "# made by hand 3\n" + text,
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "\n", " \n\n\t"),
		strings.ReplaceAll(text, " 1", "\t 1"), "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
	} {
		if got, notes := read(t, variant); !maps.Equal(got, map[string]float64{"main": 2, "main;f(int, char)": 2.5}) || notes != nil {
			t.Errorf("%q gave %v, %q", variant, got, notes)
		}
	}
}

func TestCorpus(t *testing.T) {
	for name, wantNotes := range map[string][]string{
		"simple": nil, "simple-crlf": nil, "simple-with-invalids": {"line 8 was skipped: it is not a stack and a number"},
	} {
		text, err := os.ReadFile(testenv.Corpus(t, "folded/edge-cases/"+name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		if got, notes := read(t, string(text)); !maps.Equal(got, map[string]float64{"a;b": 5, "a;b;c": 5, "a;b;d": 4}) || !slices.Equal(notes, wantNotes) {
			t.Errorf("%s gave %v, %q", name, got, notes)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"a NaN\nb Inf\n7\n": "no line is a stack",
		"a 1\nb\x00 2":      "line 2: it has a zero byte",
		strings.Repeat("a;", folded.MaxDepth) + "a 1": "calls deep",
		"a 1\n" + strings.Repeat("a", folded.MaxLine): "line 2 is longer",
	} {
		if _, err := folded.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, text := range []string{"", "{\n\"a\": 1\n}", "Some prose\nof two lines\nfrom 1999\n."} {
		if folded.Recognize([]byte(text)) {
			t.Errorf("%q is taken for stacks", text)
		}
	}
}

func TestWrite(t *testing.T) {
	b := profile.NewBuilder()
	metric, node := b.AddMetric(profile.Metric{Name: "time", Unit: "s"}), profile.Root
	for _, name := range []string{"# x", "a;b\nc", ""} {
		b.Add(metric, node, b.AddLocation(profiletest.Rank(0)), 0.25)
		node = b.Tree.Child(node, b.Tree.Intern(profile.Frame{Name: name}))
		b.Add(metric, node, b.AddLocation(profiletest.Rank(1)), 1)
	}
	var out strings.Builder
	want := "(no stack) 250000000\n_# x 1250000000\n_# x;a,b c 1250000000\n_# x;a,b c;(unnamed) 1000000000\n"
	if err := folded.Write(&out, b.Profile(), metric); err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("\ufeffa;b c 1\r\n# x\nbad\n;#;; -0.5")
	f.Fuzz(func(t *testing.T, text string) {
		folded.Recognize([]byte(text))
		p, err := folded.Read(strings.NewReader(text))
		var out strings.Builder
		if err != nil || folded.Write(&out, p, 0) != nil || out.Len() == 0 {
			return
		}
		if again, err := folded.Read(strings.NewReader(out.String())); err != nil || again.Shape().Notes != nil {
			t.Fatalf("%q cannot be read in full: %v", out.String(), err)
		}
	})
}
