package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/perf/perftest"
)

func TestRecord(t *testing.T) {
	perftest.AsEachUser(t, func(t *testing.T) {
		needEvent(t, "perf::page-faults")
		dir := t.TempDir()
		_, notes := finish(t, sdectl(t, "record", "-o", dir, "-e", "page-faults@10,cpu-clock@100Hz", "sh", "-c", "$0 fault 50000; exit 3", self), 3)
		path := filepath.Join(dir, "profile.pb.gz")
		contains(t, notes, "wrote "+path)
		data, _ := os.ReadFile(path)
		p, err := profile.ParseData(data)
		if err != nil {
			t.Fatal(err)
		}
		var faults int64
		for _, s := range p.Sample {
			if strings.HasSuffix(s.Location[0].Line[0].Function.Name, "perftest.touch") {
				faults += s.Value[0]
			}
		}
		within(t, float64(faults), 50000, 0.01)

		_, notes = finish(t, sdectl(t, "record", "true"), 125)
		contains(t, notes, "-o")
		finish(t, sdectl(t, "record", "-o", dir, "no-such-program"), 127)
	})
}
