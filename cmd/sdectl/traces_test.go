package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const smallTrace = "../../analysis/sdetrace/testdata/v1.0.sdetrace"

func TestInfo(t *testing.T) {
	contains(t, inProcess(t, "info", "--format", "csv", smallTrace), "locations,contexts,events,complete,", "\n4,4,10,true,0,1,1,1,0,")
	contains(t, inProcess(t, "info", "--format", "csv", "--from", "25ns", "--to", "45ns", smallTrace), "\n2,3,2,true,")

	whole, err := os.ReadFile(smallTrace)
	cut := filepath.Join(t.TempDir(), "cut")
	if err != nil || os.WriteFile(cut, whole[:len(whole)-1], 0o666) != nil {
		t.Fatal("no file to read", err)
	}
	contains(t, inProcess(t, "info", "--format", "csv", cut, smallTrace), "\n8,4,20,false,0,2,")
}

func TestInfoOfAProfile(t *testing.T) {
	stacks := filepath.Join(t.TempDir(), "stacks")
	if err := os.WriteFile(stacks, []byte("a;b 5\na;c 2\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	contains(t, inProcess(t, "info", "--format", "csv", stacks), "locations,contexts,events,complete,metrics,kind\n1,3,0,true,1,folded stacks\n")
	contains(t, inProcess(t, "info", "--format", "csv", "--metrics", stacks), "\nsamples,,7,true\n")
}

func TestConvert(t *testing.T) {
	base := filepath.Join(t.TempDir(), "out")
	inProcess(t, "convert", smallTrace, "--from", "25ns", "-o", base+".json")
	inProcess(t, "convert", smallTrace, "-o", base+".otf2")
	for extension, want := range map[string]string{".json": `"ts":0.025,"name":"l::a"`, ".def": "seven"} {
		written, err := os.ReadFile(base + extension)
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(written), want)
	}
}

func TestTraceCommandsRefuse(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.json")
	if err := os.WriteFile(out, []byte("{}"), 0o666); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"name a file":           {"info"},
		"of no known kind":      {"info", out},
		"no trace of a known":   {"info", smallTrace, out},
		"ends in .json, ":       {"convert", smallTrace, "-o", out + ".txt"},
		"input and the output":  {"convert", out, "-o", out},
		"outside the trace":     {"convert", smallTrace, "--from", "1h", "-o", out},
		"no window from 2s to ": {"convert", smallTrace, "--from", "2s", "--to", "1s", "-o", out},
	} {
		root := newRoot()
		root.SetArgs(args)
		root.SetOut(io.Discard)
		if err := root.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", args, err, want)
		}
	}
}
