package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
)

func check(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestFormats(t *testing.T) {
	for format, want := range map[Format]string{
		Text: `
name                        value  remark
µ                         a third  [1]
-1         -9,007,199,254,740,993  [2]
"=A1\x1b"                       -  [1]

[1] first
[2] "second\a"
`,
		CSV: "name,value,exact\nµ,0.3333333333333333,true\n'-1,-9007199254740993,false\n'=A1\x1b,,\n",
		JSON: `
[{"name":"µ","value":0.3333333333333333,"exact":true}
,{"name":"-1","value":-9007199254740993,"exact":false}
,{"name":"=A1\u001b","value":null,"exact":null}
]
`,
	} {
		var out strings.Builder
		w := NewWriter(&out, format,
			Column{Name: "name"}, Column{Name: "value", Number: true}, Column{Name: "exact", Only: Programs}, Column{Name: "remark", Only: People})
		w.Add("µ", Shown{1.0 / 3, "a third"}, true, w.Footnote("first"))
		w.Add("-1", int64(-(1<<53 + 1)), false, w.Footnote("second\a"))
		w.Add("=A1\x1b", math.NaN(), nil, w.Footnote("first"))
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		check(t, out.String(), want)
	}
}

func TestEmptyTables(t *testing.T) {
	for format, want := range map[Format]string{Text: "@a\n", CSV: "'@a\n", JSON: "[]\n"} {
		var out strings.Builder
		if err := NewWriter(&out, format, Column{Name: "@a"}).Close(); err != nil {
			t.Fatal(err)
		}
		check(t, out.String(), want)
	}
}

func TestFlushWritesRowsAtOnceAndTheHeaderOnce(t *testing.T) {
	for format, want := range map[Format][2]string{
		Text: {"  n\n  1\n", " 20\n"},
		CSV:  {"n\n1\n", "20\n"},
		JSON: {"[{\"n\":1}\n", ",{\"n\":20}\n"},
	} {
		var out bytes.Buffer
		w := NewWriter(&out, format, Column{Name: "n", Number: true, Width: 3})
		for i, n := range []int{1, 20} {
			out.Reset()
			w.Add(n)
			if err := w.Flush(); err != nil {
				t.Fatal(err)
			}
			check(t, out.String(), want[i])
		}
	}
}

func TestCSVTextStaysText(t *testing.T) {
	toFile, toTerminal := csvEncoder{}, csvEncoder{toTerminal: true}
	for _, formula := range []string{"=1", "+1", "-1", "@A1", "\t=1", "\r-1", " +1"} {
		check(t, toFile.cell(formula), "'"+formula)
	}
	check(t, toFile.cell("a=1"), "a=1")
	check(t, toFile.cell(-1e-7), "-0.0000001")
	check(t, toTerminal.cell("a\x1b[2J"), `"a\x1b[2J"`)
}

func TestJSONEscapesAllThatIsNotPrintable(t *testing.T) {
	const text = "a\x7f\u009b\u202e\U000e0001é"
	encoded := jsonValue(text)
	check(t, encoded, `"a\u007f\u009b\u202e\udb40\udc01é"`)
	var decoded string
	if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || decoded != text {
		t.Errorf("it decodes to %q, %v", decoded, err)
	}
}

func TestTheLastColumnFitsTheTerminal(t *testing.T) {
	const help = "one two three four five six seven eight nine"
	for width, want := range map[int]string{
		40: "name    help\nfaults  one two three four five six\n        seven eight nine\n",
		25: "name    help\nfaults\n    one two three four\n    five six seven eight\n    nine\n",
	} {
		var out bytes.Buffer
		newTextEncoder([]Column{{Name: "name"}, {Name: "help"}}, width).rows(&out, [][]any{{"faults", help}})
		check(t, out.String(), want)
	}
}

func TestNumbersForPeople(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 1.23456: "1.235", 999.96: "1,000", -123456.7: "-123,457", 1e-7: "1e-07", 1e30: "1e+30"} {
		check(t, Rounded(x), want)
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	reader, out := io.Pipe()
	reader.Close()
	if err := NewWriter(out, CSV, Column{Name: "a"}).Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestPrefixed(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 0.12345: "0.123", 99.96: "100", 9999: "9999", -12345: "-12.3k", 999600: "1M", 1e30: "1e+30"} {
		if got := Prefixed(x); got != want {
			t.Errorf("%g is %q, want %q", x, got, want)
		}
	}
}
