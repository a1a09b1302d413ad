package waits_test

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/waits"
)

func TestCausesInGoTracesArePlain(t *testing.T) {
	b, goroutines := profile.NewBuilder(), profile.Nowhere
	goroutines.Name = "goroutines"
	caller := b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "example.com/a/pool.(*Pool).run"}))
	runnable := b.Tree.Child(caller, b.Tree.Intern(profile.Frame{Name: "go::runnable"}))
	cause := waits.Cause{Place: waits.Place{Node: runnable, Location: b.AddLocation(goroutines)}, Short: waits.ByKind{2}, Idle: true}
	const want = "waiting for a P in pool.(*Pool).run made others wait 2 s, all directly"
	if got := (&waits.Result{Profile: b.Profile()}).Describer()(&cause); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
