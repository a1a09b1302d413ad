package main

import (
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/internal/paravergen"
)

const (
	paraverRanks, paraverSteps = 64, 158 // 230 MB
	paraverFile                = "run.prv"

	// ClockTalk takes 3.9 times as long as md5sum, and the aim is half its time.
	againstChecksum = 1 / 1.9
)

func paraverRows() []row {
	rows := []row{{
		name: "paraver-efficiency", about: "the efficiency of a Paraver trace of 64 ranks and 230 MB", prepare: prepareParaver,
		ours:  func(t *trial) { t.cost = float64(paraverEfficiency(t).elapsed) },
		peers: []peer{{"md5sum of the file", checksumParaver, againstChecksum}},
	}, {
		name: "paraver-efficiency-memory", about: "its peak memory", prepare: prepareParaver, memory: true,
		ours:  func(t *trial) { t.cost = paraverEfficiency(t).peakBytes() },
		peers: []peer{{"ClockTalk, as stated", budget(251e6), 1}},
	}}
	if runtime.GOOS != "linux" {
		return rows[:1] // see peakBytes
	}
	return rows
}

// prepareParaver writes the trace. The answer is its serialisation efficiency, which takes the whole replay.
func prepareParaver(t *trial) {
	prepareOnce(t, paraverFile, func(path string) float64 {
		var answer paravergen.Answer
		t.must(draft.Write(path, func(w io.Writer) (err error) {
			answer, err = paravergen.Write(w, paraverRanks, scaled(t, paraverSteps))
			return err
		}))
		return float64(slices.Max(answer.Useful)) / float64(answer.Ideal)
	})
}

func paraverEfficiency(t *trial) usage {
	const serialisation = 4
	u := runCommand(t, sdectlPath(), "efficiency", "--format=csv", paraverFile)
	t.expect(float64(expectAnswer(t, paraverFile, u.output, serialisation)), 1)
	return u
}

func checksumParaver(t *trial) {
	if _, err := exec.LookPath("md5sum"); err != nil {
		t.must(fmt.Errorf("%w: %w", errUnavailable, err))
	}
	t.cost = float64(runCommand(t, "md5sum", paraverFile).elapsed)
}
