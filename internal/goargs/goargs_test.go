package goargs

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, c := range []struct{ verb, line, flags, packages, passed string }{
		{"run", "-tags a -race ./app -v x.go", "-tags a -race", "./app", "-v x.go"},
		{"run", "-gcflags -N a.go b.go c -x", "-gcflags -N", "a.go b.go", "c -x"},
		{"run", "--tags=a -- . -- x", "--tags=a --", ".", "-- x"},
		{"build", "-o bin ./a ./b", "-o bin", "./a ./b", ""},
		{"test", "-run X ./a ./b -v -count 2", "-run X -v -count 2", "./a ./b", ""},
		{"test", "-test.run X . -args -tags y", "-test.run X", ".", "-args -tags y"},
		{"test", "-golden dir -short", "-golden -short", "", "dir"},
		{"test", "./a -v word", "-v", "./a", "word"},
		{"test", "-run", "-run", "", ""},
	} {
		args := Parse(c.verb, strings.Fields(c.line), nil)
		for kind, want := range map[Kind]string{Flag: c.flags, Package: c.packages, Passed: c.passed} {
			if got := strings.Join(Words(args, kind), " "); got != want {
				t.Errorf("%s %s: kind %d is %q, want %q", c.verb, c.line, kind, got, want)
			}
		}
	}
}

func TestTake(t *testing.T) {
	rest, value := Take(Parse("run", strings.Fields("-mod=mod -v --mod vendor . -mod x"), nil), "mod")
	if got := strings.Join(Words(rest, Flag, Package, Passed), " "); got != "-v . -mod x" || value != "vendor" {
		t.Errorf("got %q and %q", got, value)
	}
}

func FuzzParseKeepsEveryWord(f *testing.F) {
	f.Add("-tags a a.go b.go -- -args - -o")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		for _, verb := range []string{"run", "test", "build"} {
			if got := Words(Parse(verb, words, nil), Flag, Package, Passed); !slices.Equal(got, words) {
				t.Errorf("%s: %q became %q", verb, words, got)
			}
		}
	})
}
