package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

// Rank 1 waits for rank 0, whose produce takes 40 ms longer than its own, five times.
func TestBlameOfALateSender(t *testing.T) {
	chain := testenv.Corpus(t, "otf2/planted-chain/traces.otf2")
	args := []string{"blame", "--format", "csv", "--locations", "rank(2)", "--spells", "5", chain}
	contains(t, inProcess(t, append(args, "--list")...), "seconds,start,location,region\n0.044,", "rank 2 thread 0", "MPI_Recv")
	contains(t, inProcess(t, args...), "\nproduce,0.2,0.2,", "\nrelay,0.01,0.01,")
}

func TestDuckDBReadsAConvertedTrace(t *testing.T) {
	file := filepath.Join(t.TempDir(), "events.parquet")
	inProcess(t, "convert", testenv.Corpus(t, "otf2/ping-pong/traces.otf2"), "-o", file)
	query := exec.CommandContext(t.Context(), testenv.Tool(t, "duckdb"), "-csv", "-c",
		"SELECT count(*), sum(size) FROM 'events.parquet' WHERE kind = 'send' GROUP BY location")
	query.Dir = filepath.Dir(file)
	out, err := query.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	contains(t, string(out), "\n8,4177920\n8,4177920\n")
}
