// Package identity tells the processes of one run apart.
package identity

import (
	"os"
	"path/filepath"
	"strconv"
)

// NoRank is the rank of a process that no launcher numbered.
const NoRank = -1

// A Process says who wrote a profile or a trace.
type Process struct {
	Host    string // empty if the system does not say
	Program string // without its folder
	PID     int
	Rank    int
}

// rankVariables are in order of precedence: mpirun inside a Slurm job leaves
// SLURM_PROCID the same in all the ranks of a node.
var rankVariables = []string{"SDE_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID"}

// Self describes this process.
func Self() Process {
	p := Process{PID: os.Getpid(), Rank: NoRank}
	p.Host, _ = os.Hostname()
	if len(os.Args) > 0 {
		p.Program = filepath.Base(os.Args[0])
	}
	for _, name := range rankVariables {
		if rank, err := strconv.ParseUint(os.Getenv(name), 10, 31); err == nil {
			p.Rank = int(rank)
			break
		}
	}
	return p
}
