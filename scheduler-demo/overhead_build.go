package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// build compiles this program once for each tag that a variant needs.
func (o *overheadStudy) build(ctx context.Context, progress io.Writer) error {
	source, err := findSource(o.source)
	if err != nil {
		return err
	}
	goTool, err := exec.LookPath("go")
	if err != nil {
		return fmt.Errorf("overhead builds its variants, so it needs the Go toolchain: %w", err)
	}
	fmt.Fprintf(progress, "Building   the variants, from %s\n", source)
	built := map[string]bool{}
	for _, v := range variants {
		if built[v.tag] {
			continue
		}
		built[v.tag] = true
		// Aligned functions put a workload's loops at the same place in a cache line in every build.
		cmd := exec.CommandContext(ctx, goTool, "build", "-buildvcs=false", "-ldflags=-w -funcalign=64", "-tags="+v.tag, "-o", o.program(v), ".")
		cmd.Dir = source
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building the variant %s in %s: %w\n%s", v.name, source, err, output)
		}
	}
	return nil
}

func (o *overheadStudy) program(v variant) string {
	return filepath.Join(o.folder, "demo-"+v.tag+".exe") // Windows needs the suffix
}

// findSource returns this program's folder in a clone. Unless given one, it looks
// at and above where it was compiled, the current folder and the executable.
func findSource(given string) (string, error) {
	starts, problem := []string{given}, fmt.Errorf("-source %s is not in a clone of sdekit", given)
	if given == "" {
		_, compiled, _, _ := runtime.Caller(0)
		executable, _ := os.Executable()
		starts = []string{compiled, ".", executable}
		problem = errors.New("overhead builds its variants, so it needs the source: run it in a clone of sdekit, or name one with -source")
	}
	for _, start := range starts {
		folder, err := filepath.Abs(start)
		if err != nil {
			continue
		}
		for below := ""; folder != below; below, folder = folder, filepath.Dir(folder) {
			source := filepath.Join(folder, "scheduler-demo")
			if _, err := os.Stat(filepath.Join(source, "overhead_build.go")); err == nil {
				return source, nil
			}
		}
	}
	return "", problem
}
