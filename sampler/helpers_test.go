package sampler

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sde"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var libraries atomic.Int64

// newLibrary returns a library of the test's own, and the prefix of its events' names.
func newLibrary(t *testing.T) (lib *sde.Library, prefix string) {
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	name := fmt.Sprint("lib", libraries.Add(1))
	lib = sde.NewLibrary(name)
	t.Cleanup(func() { lib.Close() })
	return lib, "sde:::" + name + "::"
}

func start(t testing.TB, options ...Option) *Sampler {
	t.Helper()
	s, err := Start(options...)
	check(t, err)
	t.Cleanup(func() { _ = s.Stop() }) // most tests have stopped it
	return s
}

// A reading is a profile that has been through its file format.
type reading struct{ *profile.Profile }

func read(t testing.TB, s *Sampler) reading {
	t.Helper()
	var file bytes.Buffer
	n, err := s.WriteTo(&file)
	check(t, err)
	if n != int64(file.Len()) {
		t.Errorf("WriteTo reports %d bytes of %d", n, file.Len())
	}
	return parse(t, &file)
}

func parse(t testing.TB, file *bytes.Buffer) reading {
	t.Helper()
	p, err := profile.Parse(file)
	check(t, err)
	return reading{p}
}

func sample(t testing.TB, work func(), options ...Option) reading {
	t.Helper()
	s := start(t, options...)
	work()
	check(t, s.Stop())
	return read(t, s)
}

// pathOf lists a sample's functions from the innermost, each followed by a space.
func pathOf(s *profile.Sample) string {
	var path strings.Builder
	for _, location := range s.Location {
		for _, line := range location.Line {
			name := strings.TrimPrefix(line.Function.Name, module)
			path.WriteString(strings.TrimPrefix(name, "sampler.") + " ")
		}
	}
	return path.String()
}

// sum adds the first values of the samples whose path matches and that have each label, given as NAME=VALUE.
func (r reading) sum(pattern string, labels ...string) int64 { return r.sumOf(0, pattern, labels...) }

func (r reading) sumOf(index int, pattern string, labels ...string) (sum int64) {
	path := regexp.MustCompile(pattern)
	for _, s := range r.Sample {
		lacks := func(label string) bool {
			name, value, _ := strings.Cut(label, "=")
			return strings.Join(s.Label[name], "") != value
		}
		if path.MatchString(pathOf(s)) && !slices.ContainsFunc(labels, lacks) {
			sum += s.Value[index]
		}
	}
	return sum
}

func (r reading) String() string {
	var text strings.Builder
	largest := slices.SortedFunc(slices.Values(r.Sample), func(a, b *profile.Sample) int { return cmp.Compare(b.Value[0], a.Value[0]) })
	for _, s := range largest[:min(len(largest), 10)] {
		fmt.Fprintf(&text, "%v %.300s %v\n", s.Value, pathOf(s), s.Label)
	}
	return text.String()
}

func (r reading) want(t *testing.T, want int64, pattern string, labels ...string) {
	t.Helper()
	if got := r.sum(pattern, labels...); got != want {
		t.Errorf("%q %v has %d, want %d, in:\n%v", pattern, labels, got, want, r)
	}
}

// wantShare checks a percentage to within 3 points.
func (r reading) wantShare(t *testing.T, what string, part, whole int64, percent float64) {
	t.Helper()
	got := 100 * float64(part) / float64(whole)
	t.Logf("%s: %.2f%%, planted %.2f%%", what, got, percent)
	if !(math.Abs(got-percent) <= 3) {
		t.Errorf("that is over 3 points off, in:\n%v", r)
	}
}

func (r reading) wantComment(t *testing.T, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Comments, "\n"), phrase) {
		t.Errorf("no comment says %q: %q", phrase, r.Comments)
	}
}

//go:noinline
func recurse(depth int, innermost func()) {
	if depth == 0 {
		innermost()
	} else {
		recurse(depth-1, innermost)
	}
}
