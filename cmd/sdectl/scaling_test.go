package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestScaling(t *testing.T) {
	dir := t.TempDir()
	args := []string{"scaling", "--format", "csv", "--plot", dir, "--procs", "4, 1"}
	for _, procs := range []int{4, 1} {
		run := filepath.Join(dir, fmt.Sprint("run", procs))
		if err := os.WriteFile(run, fmt.Appendf(nil, "main;read %d\nmain;<solve> 80\n", 20*procs), 0o666); err != nil {
			t.Fatal(err)
		}
		args = append(args, run)
	}
	contains(t, inProcess(t, args...),
		"name,procs,size,time,speedup,efficiency,overhead,serial_fraction", "application,4,,40,2.5,0.625,60,0.2", "read,4,,20,1,0.25,60,1,", "<solve>,4,,20,4,1,0,0,")
	contains(t, inProcess(t, append(args, "--total")...), "main,4,,40,2.5,0.625,60,")
	plot, _ := os.ReadFile(filepath.Join(dir, "speedup.svg"))
	contains(t, string(plot), "&lt;solve&gt;", "ideal")
}
