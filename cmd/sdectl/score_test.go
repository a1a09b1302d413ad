package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestScore(t *testing.T) {
	dir := t.TempDir()
	totals := `{"seconds": 2, "complete": true, "regions": [
		{"path": ["main::main"], "visits": 1, "exclusive": 1.5},
		{"path": ["main::main", "main::hot"], "visits": 2000000, "exclusive": 0.5}]}`
	if err := os.WriteFile(filepath.Join(dir, "totals.json"), []byte(totals), 0o666); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "app.filter")
	contains(t, inProcess(t, "score", dir, "-o", path, "--format", "csv"),
		"visits,exact,timed,self,per_visit,trace,filter,name\n", "12000000,exclude,main::hot\n", "1,true,1,1.5,1.5,6,include,main::main\n")
	filter, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(filter), "\nexclude main::hot ") || strings.Contains(string(filter), "main::main") {
		t.Errorf("the filter is %q, %v", filter, err)
	}
	contains(t, inProcess(t, "score", dir, "--target", "50", "--format", "csv"), "include,main::hot")
}
