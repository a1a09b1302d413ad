//go:build !sdeoff

package papi_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFailure is for errors of no particular class.
func wantFailure(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one that says %q", err, words)
	}
}

func wantRefusal(t testing.TB, scope papi.Scope, event string, class error, words string) {
	t.Helper()
	_, err := papi.NewEventSet(scope, event)
	wantError(t, err, class, words)
}

func stoppedSet(t testing.TB, scope papi.Scope, events ...string) *papi.EventSet {
	t.Helper()
	set, err := papi.NewEventSet(scope, events...)
	must(t, err)
	t.Cleanup(func() { set.Close() })
	return set
}

func stopValues(t testing.TB, set *papi.EventSet) []papi.Value {
	t.Helper()
	values, err := set.Stop()
	must(t, err)
	return values
}

// under puts the prefix before each name.
func under(prefix string, names ...string) []string {
	events := make([]string, len(names))
	for i, name := range names {
		events[i] = prefix + name
	}
	return events
}

func libraryName(t testing.TB, prefix string) string {
	t.Helper()
	name, err := papi.ParseName(prefix + "x")
	must(t, err)
	return name.Library
}

// misuseEvent names the count of one kind of a library's misuse.
func misuseEvent(t testing.TB, prefix, cause string) string {
	labels := []papi.Label{{Name: "cause", Value: cause}, {Name: "library", Value: libraryName(t, prefix)}}
	return papi.Name{Component: "sde", Library: "sdekit", Event: "misuse", Labels: labels}.String()
}

// together runs work on n new goroutines, and waits for them.
func together(n int, work func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { work(i) })
	}
	wg.Wait()
}

func elsewhere(work func()) { together(1, func(int) { work() }) }

// receive fails the test rather than hang.
func receive[T any](t testing.TB, c <-chan T) (x T) {
	t.Helper()
	select {
	case x = <-c:
	case <-time.After(20 * time.Second):
		t.Fatal("nothing came")
	}
	return x
}
