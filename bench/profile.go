package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/profilegen"
)

// These rows run whole commands. A window under fullWindow asks for a check and not for a measurement.
const (
	fullStacks, checkStacks = 500_000, 2000
	fullWindow              = 10 * time.Millisecond
)

// A profileJob is something that both sdectl and pprof can do.
type profileJob struct {
	name, about   string
	ours, pprof   []string // arguments
	selfColumn    string
	speed, memory float64 // targets
}

func profileRows() []row {
	return append(profileJob{
		name: "profile-flat", about: "the flat profile of 500,000 stacks", speed: 4,
		ours: []string{"flat", "a.pb.gz"}, pprof: []string{"a.pb.gz"}, selfColumn: "self",
	}.rows(), profileJob{
		name: "profile-diff", about: "the difference of two such profiles", speed: 8, memory: 3,
		ours: []string{"diff", "b.pb.gz", "a.pb.gz"}, pprof: []string{"-diff_base", "b.pb.gz", "a.pb.gz"}, selfColumn: "self",
	}.rows()...)
}

func (j profileJob) rows() []row {
	elapsed := func(run func(*trial) usage) func(*trial) {
		return func(t *trial) { t.cost = float64(run(t).elapsed) }
	}
	peak := func(run func(*trial) usage) func(*trial) {
		return func(t *trial) { t.cost = run(t).peakBytes() }
	}
	rows := []row{{
		name: j.name, about: j.about, prepare: prepareProfiles, ours: elapsed(j.runOurs),
		peers: []peer{{"go tool pprof", elapsed(j.runPprof), j.speed}},
	}, {
		name: j.name + "-memory", about: "its peak memory", prepare: prepareProfiles, memory: true, ours: peak(j.runOurs),
		peers: []peer{{"go tool pprof", peak(j.runPprof), j.memory}},
	}}
	if runtime.GOOS != "linux" {
		return rows[:1] // see peakBytes
	}
	return rows
}

// Both contenders must find the right value for this function, which has much of the time.
const checkedFunction = "example.com/service/pkg0.(*Type0).Method1"

// prepareProfiles writes two profiles, and beside each its time in the checked function.
func prepareProfiles(t *trial) {
	prepareCommands(t)
	stacks := fullStacks
	if t.window < fullWindow {
		stacks = checkStacks
	}
	for seed, name := range []string{"a.pb.gz", "b.pb.gz"} {
		path := filepath.Join(workFolder(), name)
		if _, err := os.Stat(path); err == nil {
			continue
		}
		p := profilegen.CPU(stacks, uint64(seed))
		var self time.Duration
		for _, s := range p.Sample {
			if s.Location[0].Line[0].Function.Name == checkedFunction {
				self += time.Duration(s.Value[1])
			}
		}
		t.must(os.WriteFile(path+".self", []byte(self.String()), 0o644))
		t.must(draft.Write(path, p.Write))
	}
}

func (j profileJob) expect(t *trial, seconds string) {
	var want time.Duration
	for _, name := range j.ours[1:] {
		text, err := os.ReadFile(filepath.Join(workFolder(), name+".self"))
		t.must(err)
		self, err := time.ParseDuration(string(text))
		t.must(err)
		want = self - want
	}
	got, err := strconv.ParseFloat(seconds, 64)
	t.must(err)
	t.expectNear(math.Round(got*100)/100, want.Seconds(), 1e-9)
}

func (j profileJob) runOurs(t *trial) usage {
	u := runCommand(t, sdectlPath(), append(j.ours[:len(j.ours):len(j.ours)], "--format=csv")...)
	rows, err := csv.NewReader(bytes.NewReader(u.output)).ReadAll()
	t.must(err)
	for _, row := range rows {
		for i, column := range rows[0] {
			if row[0] == checkedFunction && column == j.selfColumn {
				j.expect(t, row[i])
				return u
			}
		}
	}
	t.must(fmt.Errorf("sdectl printed no %s of %s", j.selfColumn, checkedFunction))
	return u
}

var pprofRow = regexp.MustCompile(`(?m)^ *(-?[\d.]+)s? .* ` + regexp.QuoteMeta(checkedFunction) + `( \(.*\))?$`)

func (j profileJob) runPprof(t *trial) usage {
	// The go command's own start, and its building of the tool, are not pprof's cost.
	tool := string(bytes.TrimSpace(runCommand(t, "go", "tool", "-n", "pprof").output))
	u := runCommand(t, tool, append([]string{"-top", "-unit=s"}, j.pprof...)...)
	if row := pprofRow.FindSubmatch(u.output); row != nil {
		j.expect(t, string(row[1]))
	} else {
		t.must(fmt.Errorf("pprof printed no row for %s", checkedFunction))
	}
	return u
}
