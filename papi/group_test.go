//go:build !sdeoff

package papi_test

import (
	"strconv"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// sibling returns another instance of the library.
func sibling(t *testing.T, prefix string, options ...sde.Option) *sde.Library {
	return openLibrary(t, libraryName(t, prefix), options...)
}

func TestGroupsNestAndShareMembers(t *testing.T) {
	lib, p := newLibrary(t)
	a, b := lib.Counter("a"), lib.Counter("b")
	lib.Gauge("level").Set(100)
	lib.Group("sum", sde.Sum, "a", "b")
	lib.Group("min", sde.Min, "a", "b")
	lib.Group("twice", sde.Sum, "sum", "a")
	lib.Group("mixed", sde.Sum, "min", "level")
	a.Add(1000)
	set := startSet(t, papi.Process, under(p, "sum", "min", "twice", "mixed")...)
	a.Add(2)
	b.Add(5)
	wantInts(t, read(t, set), 7, 2, 9, 102)
	must(t, set.Reset())
	wantInts(t, read(t, set), 0, 0, 0, 100)
	if sum, mixed := papi.Events(p + "sum")[0], papi.Events(p + "mixed")[0]; sum.Kind != papi.Cumulative || mixed.Kind != papi.Instant {
		t.Errorf("got %+v and %+v", sum, mixed)
	}
}

func TestGroupFollowsInstancesAndSelectors(t *testing.T) {
	_, p := newLibrary(t)
	set := startSet(t, papi.Process, p+"sum?", p+"sum{shard=2}?")
	for shard := range int64(3) {
		lib := sibling(t, p, sde.Label("shard", strconv.Itoa(int(shard))))
		lib.Counter("a").Add(shard)
		lib.Counter("b").Add(10 * shard)
		lib.Group("sum", sde.Sum, "a", "b")
		must(t, lib.Err())
		if shard == 2 {
			wantInts(t, read(t, set), 33, 22)
			lib.Close()
		}
	}
	wantInts(t, read(t, set), 33, 22)
}

func TestGroupIsInvalidWhenAMemberIs(t *testing.T) {
	lib, p := newLibrary(t)
	lib.Gauge("sound")
	sde.Func(lib, "broken", func() int { panic("oops") }, sde.Instant)
	lib.Group("sum", sde.Sum, "sound", "broken")
	wantFailure(t, read(t, startSet(t, papi.Process, p+"sum"))[0].Err(), `member "broken"`)
}

func TestBadGroupsAreRefused(t *testing.T) {
	lib, p := newLibrary(t)
	lib.Counter("a")
	lib.Counter("bytes", sde.Unit("By"))
	lib.Recorder("size")
	lib.Group("inner", sde.Sum, "a")
	for words, members := range map[string][]string{
		"needs members": nil, "not declared": {"b"}, "named twice": {"a", "a"},
		"different units": {"a", "bytes"}, "not a single number": {"size"}, "contain itself": {"a", "bad"},
	} {
		other := sibling(t, p)
		other.Group("bad", sde.Sum, members...)
		wantFailure(t, other.Err(), words)
		wantRefusal(t, papi.Process, p+"bad", papi.ErrUnknownEvent, words)
		other.Close()
	}
	other := sibling(t, p)
	other.Group("inner", sde.Max, "a")
	other.Group("zero", 0, "a")
	other.Group("0", sde.Sum, "a")
	for i := range 20 { // each level doubles the members
		this := strconv.Itoa(i)
		other.Group(this+"x", sde.Sum, this)
		other.Group(strconv.Itoa(i+1), sde.Sum, this, this+"x")
	}
	for _, words := range []string{"another way to combine", "not Sum, Min or Max", "more than 10000 members"} {
		wantFailure(t, other.Err(), words)
	}
}
