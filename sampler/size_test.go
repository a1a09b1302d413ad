//go:build !sdeoff

package sampler

import (
	"strconv"
	"strings"
	"testing"
)

func TestManyDeepPathsMakeABoundedProfile(t *testing.T) {
	const paths, depth = 4000, 900
	lib, prefix := newLibrary(t)
	vec := lib.CounterVec("n", []string{"key"})
	s := start(t, Every(prefix+"n", 1))
	recurse(depth, func() {
		for key := range paths {
			vec.With(strconv.Itoa(key)).Add(int64(1 + key))
		}
	})
	p := s.Profile()
	var total int64
	calls := 0
	for _, sample := range p.Sample {
		total, calls = total+sample.Value[0], calls+len(sample.Location)
		if sample.Value[0] == paths && len(sample.Location) < depth {
			t.Error("the heaviest path is truncated")
		}
	}
	if total != paths*(paths+1)/2 || calls > maxWrittenCalls+paths*(shortenedCalls+1) || !strings.Contains(strings.Join(p.Comments, " "), "truncated") {
		t.Errorf("a total of %d in %d calls; comments %q", total, calls, p.Comments)
	}
}
