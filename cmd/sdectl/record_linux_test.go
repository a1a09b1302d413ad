package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/agent"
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

func TestRecordForADuration(t *testing.T) {
	needEvent(t, "perf::cpu-clock")
	dir, pid := t.TempDir(), strconv.Itoa(os.Getpid())
	_, notes := finish(t, sdectl(t, "record", "-o", dir, "-p", pid, "-d", "0.05", "--trace"), 125)
	contains(t, notes, "defer agent.Start().Stop()")

	defer agent.Start().Stop()
	_, notes = finish(t, sdectl(t, "record", "-o", dir, "-p", pid, "-d", "50ms", "--trace"), 0)
	contains(t, notes, "wrote "+filepath.Join(dir, "profile.pb.gz"), "wrote "+filepath.Join(dir, "trace.sdetrace"))

	for _, args := range [][]string{{"-p", pid, "-d", "0"}, {"-p", pid, "-d", "soon"}, {"-d", "1", "true"}} {
		_, notes = finish(t, sdectl(t, append([]string{"record", "-o", dir}, args...)...), 125)
		contains(t, notes, "--duration")
	}
}
