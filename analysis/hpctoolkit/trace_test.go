package hpctoolkit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

// smallTrace goes with smallDatabase.
func smallTrace() []byte {
	f := newImage("trce")
	start := f.words()
	for i, context := range []uint32{1, 2, 2, 0, 3, 2} {
		f = le.AppendUint32(le.AppendUint64(f, uint64(1000+10*i)), context)
	}
	f.section(0, f.words(1, start, f.words()), 1|24<<32)
	return append(f, "trace.db"...)
}

func readTraceBytes(metaDB, profileDB, traceDB []byte) (*TraceReader, error) {
	return readTrace(metaDB, newFile("profile.db", "prof", bytes.NewReader(profileDB), int64(len(profileDB))),
		newFile("trace.db", "trce", bytes.NewReader(traceDB), int64(len(traceDB))))
}

func TestSamplesBecomeRegions(t *testing.T) {
	metaDB, profileDB := smallDatabase()
	r, err := readTraceBytes(metaDB, profileDB, smallTrace())
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = trace.Verify(r, func(e *trace.Event, depth int) {
		if region := r.defs.Regions[e.Ref]; e.Kind == trace.Enter {
			got = append(got, fmt.Sprint(e.Time, depth, region, region.Role))
		}
	})
	want := []string{"0s 0 main thread work", "10ns 1 MPI_Send wait", "30ns 0 <not running> wait", "40ns 0 <unknown context> unknown", "50ns 0 main thread work", "50ns 1 MPI_Send wait"}
	if err != nil || !slices.Equal(got, want) || r.defs.Processes[0].Rank != 7 || len(r.Status().Notes) != 1 {
		t.Errorf("%v: %q, %+v", err, got, r.Status())
	}
}

func TestCorpusTraces(t *testing.T) {
	for name, want := range map[string][3]int{ // lines, samples and GPU streams
		"small": {1, 13, 0}, "lammps-openmp": {24, 0, 0}, "loops-cputime-t": {4, 668, 0},
		"loops-cuda-nvidia-t": {2, 200, 1}, "recursion-cuda-nvidiapc-t": {2, 200, 1},
	} {
		r, err := OpenTrace(testenv.Corpus(t, "hpctoolkit/"+name))
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		err = trace.Verify(r, nil)
		got := [3]int{len(r.defs.Locations), int(r.samples)}
		for _, l := range r.defs.Locations {
			if l.Kind == trace.GPUStream {
				got[2]++
			}
		}
		if err != nil || got != want {
			t.Errorf("%s: %v, want %v; %v", name, got, want, err)
		}
		t.Log(name, r.Status(), r.defs.End)
	}
	if _, err := OpenTrace(testenv.Corpus(t, "hpctoolkit/cpi")); err == nil || !strings.Contains(err.Error(), "no trace.db") {
		t.Error(err)
	}
}

func FuzzTrace(f *testing.F) {
	metaDB, profileDB := smallDatabase()
	f.Add(metaDB, profileDB, smallTrace())
	f.Fuzz(func(t *testing.T, metaDB, profileDB, traceDB []byte) {
		if r, err := readTraceBytes(metaDB, profileDB, traceDB); err == nil {
			if err := trace.Verify(r, nil); err != nil && r.file.err == nil {
				t.Fatal(err)
			}
		}
	})
}
