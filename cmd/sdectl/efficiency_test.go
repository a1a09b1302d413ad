package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

func TestEfficiencyCommand(t *testing.T) {
	chain, plots := testenv.Corpus(t, "paraver/planted-chain/trace.prv"), t.TempDir()
	contains(t, inProcess(t, "efficiency", chain), "52.0%", "79.3%", "67.8%", "96.8%")
	contains(t, inProcess(t, "efficiency", "--format", "csv", chain), "start,end,parallel,load_balance,serialisation,transfer,ideal", "\n0,0.689,", ",0.667,")
	contains(t, inProcess(t, "efficiency", "--format", "csv", "-l", "rank(3)", chain), ",0.452,0.452,1,")
	contains(t, inProcess(t, "efficiency", "--latency", "1ms", chain), "predicted")
	contains(t, inProcess(t, "efficiency", "--window", "200ms", "--plot", plots, chain), "0.400 s")
	contains(t, inProcess(t, "efficiency", "--plot", plots, chain, testenv.Corpus(t, "paraver/planted-late-receiver/trace.prv")), "computation", "18.4%")
	for _, name := range []string{"efficiency.svg", "efficiency-scaling.svg"} {
		svg, err := os.ReadFile(filepath.Join(plots, name))
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(svg), "load balance")
	}
}

func TestTracerFilesAreOneRunUnlessToldOtherwise(t *testing.T) {
	const file = "../../analysis/sdetrace/testdata/v1.0.sdetrace"
	if out := inProcess(t, "efficiency", file, file); strings.Contains(out, "global") {
		t.Errorf("a scaling table for one run:\n%s", out)
	}
	contains(t, inProcess(t, "efficiency", "--runs", file, file), "global")
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{"0": 0, "32KiB": 32768, "1.5 gb/s": 1.5e9, "1e3": 1000, "7B": 7, "": -1, "-1": -1, "3ib": -1, "NaN": -1, "1e30": -1} {
		got := byteSize(-1)
		if err := got.Set(text); got != want || (err != nil) != (want < 0) {
			t.Errorf("%q gives %v and %v, want %v", text, got, err, want)
		}
	}
}
