package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestConvertProfile(t *testing.T) {
	dir := t.TempDir()
	stacks, zipped := filepath.Join(dir, "stacks"), filepath.Join(dir, "x.PB.GZ")
	if err := os.WriteFile(stacks, []byte("main;solve 3\nmain;solve;dot 1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	inProcess(t, "convert", stacks, "-o", zipped)
	for _, c := range []struct {
		extension, want string
		args            []string
	}{
		{".folded", "main;solve 4\n", []string{zipped, "--drop", "dot"}},
		{".csv", "main;solve,all,samples,3,4,,\n", []string{zipped, "--metric", "Samples"}},
		{".json", `"main;solve;dot"`, []string{zipped}},
		{".dot", `solve\ntotal 4 (100.0%)\nself 3 (75.0%)`, []string{zipped}},
	} {
		out := filepath.Join(dir, "out"+c.extension)
		inProcess(t, append([]string{"convert", "-o", out}, c.args...)...)
		written, err := os.ReadFile(out)
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(written), c.want)
	}
	for want, args := range map[string][]string{
		`there are "samples"`:      {stacks, "--metric", "time"},
		"--metric is for profiles": {smallTrace, "--metric", "time"},
		"for a trace's events":     {stacks, "--to", "1s"},
	} {
		root := newRoot()
		root.SetArgs(append([]string{"convert", "-o", filepath.Join(dir, "none.json")}, args...))
		root.SetOut(io.Discard)
		if err := root.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", args, err, want)
		}
	}
}
