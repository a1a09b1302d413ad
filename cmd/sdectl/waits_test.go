package main

import (
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

func TestWaitsAndCriticalPath(t *testing.T) {
	chain := testenv.Corpus(t, "otf2/planted-chain")
	contains(t, inProcess(t, "waits", chain), "produce on rank 0 made others wait 600 ms: 200 ms directly, 400 ms in turn", "for late senders, 200 ms of it indirectly")
	contains(t, inProcess(t, "waits", "--locations", "rank(1)", chain), "produce on rank 0 made others wait 200 ms, all directly")
	contains(t, inProcess(t, "waits", "--format", "csv", chain), "metric,context,location,seconds\nlate_sender,main;MPI_Recv,rank 2", "\ndelay_long,main;produce,rank 0")
	contains(t, inProcess(t, "critical-path", chain), "150.000  rank 3    solve", "687.000")
	contains(t, inProcess(t, "critical-path", "--format", "csv", chain), "context,location,seconds,imbalance\nmain;solve,rank 3")
	contains(t, inProcess(t, "tree", "--metric", "late_sender", chain), "415.000")
}
