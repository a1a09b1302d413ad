//go:build !sdeoff

package papi_test

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func ExampleMeasure_groupsLabelsAndFormulas() {
	lib := sde.NewLibrary("store")
	defer lib.Close()
	hits, misses := lib.CounterVec("hits", []string{"tier"}), lib.Counter("misses")
	lib.Group("lookups", sde.Sum, "hits", "misses")

	values, err := papi.Measure(papi.Process, func() {
		hits.With("memory").Add(60)
		hits.With("disk").Add(30)
		misses.Add(10)
	}, "sde:::store::hits{tier=disk}", "sde:::store::lookups", "ratio=sde:::store::hits / sde:::store::lookups", "sde:::store::evictions?")
	if err != nil {
		panic(err)
	}
	for _, v := range values {
		fmt.Println(v.Event(), v.Float())
	}
	// Output:
	// sde:::store::hits{tier=disk} 30
	// sde:::store::lookups 100
	// ratio 0.9
	// sde:::store::evictions? NaN
}

func ExampleEventSet_OnOverflow() {
	lib := sde.NewLibrary("parser")
	defer lib.Close()
	tokens := lib.Counter("tokens")

	set, err := papi.NewEventSet(papi.Process, "sde:::parser::tokens")
	if err != nil {
		panic(err)
	}
	defer set.Close() // waits for the handler
	err = set.OnOverflow("sde:::parser::tokens", 1000, func(o papi.Overflow) {
		fmt.Println("crossed", o.Crossed, "at", o.Value, "in", o.Regions)
	})
	if err := cmp.Or(err, set.Start()); err != nil {
		panic(err)
	}

	defer lib.Region("scan").Begin().End()
	tokens.Add(999)
	tokens.Inc()
	tokens.Add(2500)
	// Output:
	// crossed 1 at 1000 in [parser::scan]
	// crossed 2 at 3500 in [parser::scan]
}

func ExampleEventSet_Write() {
	lib := sde.NewLibrary("pool")
	defer lib.Close()
	var limit atomic.Int64
	sde.Var(lib, "limit", &limit, sde.Instant, sde.Writable)

	set, err := papi.NewEventSet(papi.Process, "sde:::pool::limit")
	if err != nil {
		panic(err)
	}
	defer set.Close()
	fmt.Println(set.Write("sde:::pool::limit", 64), limit.Load())
	// Output: <nil> 64
}

func ExampleQuantile() {
	type query struct {
		Text string
		Rows int
	}
	lib := sde.NewLibrary("planner")
	defer lib.Close()
	queries := sde.NewSeries(lib, "queries", func(a, b query) int { return cmp.Compare(a.Rows, b.Rows) })
	queries.Record(query{"scan", 9000})
	queries.Record(query{"get", 1})
	queries.Record(query{"range", 40})

	fmt.Println(papi.Quantile[query]("sde:::planner::queries", 0.5))
	fmt.Println(papi.Elements[query]("sde:::planner::queries"))
	// Output:
	// {range 40} <nil>
	// [{scan 9000} {get 1} {range 40}] <nil>
}

func ExampleCounts() {
	lib := sde.NewLibrary("files")
	defer lib.Close()
	open := sde.NewCountingSet[string](lib, "open")
	open.Insert("a.txt")
	open.Insert("b.txt")
	open.Insert("b.txt")
	open.Remove("a.txt")

	fmt.Println(papi.Counts[string]("sde:::files::open"))
	// Output: map[b.txt:2] <nil>
}
