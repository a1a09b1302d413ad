package profile_test

import (
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/profile"
)

func TestPresetsOfInternals(t *testing.T) {
	for _, c := range []struct{ library, stack, want string }{ // a frame is name@module
		{"mpi", "main@mpi_hello solve@mpi_hello MPI_Wait@libmpi.so.40 progress@mca_btl_vader.so poll@libc.so.6", "main;solve;MPI_Wait"},
		{"mpi", "main@app MPI_Send@/lib/libmpi.so poll@libhpcrun.so __poll@/lib/libc.so.6", "main;MPI_Send"},
		{" mpi", "MPI_Reduce@libmpi.so qsort@libc-2.28.so op@app memcpy@libc-2.28.so", "MPI_Reduce;op;memcpy"},
		{"openmp", "start_thread@libc.so.6 gomp_thread_start@libgomp.so.1 f._omp_fn.0@omp_test g@omp_test GOMP_barrier@libgomp.so.1 syscall@libc.so.6",
			"start_thread;gomp_thread_start;f._omp_fn.0;g;GOMP_barrier"},
		{"cuda", "main@cudademo run@cudademo cudaMemcpy@cudademo copy@libcuda.so.1 ioctl@libc.so.6", "main;run;cudaMemcpy"},
		{"go", "runtime.main@runtime.test main.main@runtime.test runtime.newobject@runtime.test runtime.mallocgc@runtime.test", "runtime.main;main.main;runtime.newobject"},
		{"libz*", "main@app deflate@libz.so.1 fill@libz.so.1 memcpy@libc.so.6", "main;deflate;memcpy"},
	} {
		b, leaf := profile.NewBuilder(), profile.Root
		for frame := range strings.FieldsSeq(c.stack) {
			name, module, _ := strings.Cut(frame, "@")
			leaf = b.Tree.Child(leaf, b.Tree.Intern(profile.Frame{Name: name, Module: module}))
		}
		tree := orPanic(profile.Reduce(b.Profile(), profile.Reduction{Internals: []string{c.library}})).Shape().Tree
		if got := profiletest.Path(tree, profile.Node(tree.Len()-1)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.library, got, c.want)
		}
	}
}

func TestProcessesWithoutRanksStayApart(t *testing.T) {
	b := profile.NewBuilder()
	m, f := b.AddMetric(profile.Metric{Name: "samples"}), b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "f"}))
	for thread, name := range []string{"a.pprof", "a.pprof", "a.pprof", "b.pprof"} {
		l := profile.Nowhere
		l.Name, l.Thread = name, int64(thread)
		b.Add(m, f, b.AddLocation(l), 1)
	}
	p := b.Profile()
	got := orPanic(profile.Imbalance(p, orPanic(p.Shape().Measure("")), profile.ImbalanceOptions{PerRank: true}))
	if got.Locations != 2 || got.Rows[0].Mean != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestDefaultMetricOfUnionInAnyOrder(t *testing.T) {
	var sources []profile.Source
	for _, m := range []profile.Metric{{Name: "alloc", Unit: "By"}, {Name: "wall", Unit: "s"}, {Name: "cpu", Unit: "s"}} {
		b := profile.NewBuilder()
		b.AddMetric(m)
		sources = append(sources, b.Profile())
	}
	for range sources {
		sources = append(sources[1:], sources[0])
		if shape := orPanic(profile.Union(sources...)).Shape(); shape.Metrics[shape.Default].Name != "cpu" {
			t.Errorf("the default of %v is number %d", shape.Metrics, shape.Default)
		}
	}
}

func TestTiesForWorstGoToTheLowestRanks(t *testing.T) {
	b := profile.NewBuilder()
	m, f := b.AddMetric(profile.Metric{Name: "samples"}), b.Tree.Child(profile.Root, b.Tree.Intern(profile.Frame{Name: "f"}))
	for rank := 8; rank >= 0; rank-- { // a store's parts come in any order
		b.Add(m, f, b.AddLocation(profiletest.Rank(rank)), 1)
	}
	p := b.Profile()
	worst := orPanic(profile.Imbalance(p, orPanic(p.Shape().Measure("")), profile.ImbalanceOptions{})).Rows[0].Worst
	if len(worst) != 5 || worst[0].Location.Rank != 0 || worst[4].Location.Rank != 4 {
		t.Errorf("got %v", worst)
	}
}
