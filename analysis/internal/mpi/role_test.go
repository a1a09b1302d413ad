package mpi

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/trace"
)

func TestRole(t *testing.T) {
	for name, want := range map[string]trace.Role{
		"MPI_Sendrecv":  trace.Flow,
		"pmpi_waitall_": trace.Flow,
		"MPI_TESTANY":   trace.Poll,
		"MPI_Barrier":   trace.Barrier,
		"MPI_Allreduce": trace.AllToAll,
		"PMPI_Bcast":    trace.Collective,
		"MPI_Init":      trace.Startup,
		"MPI_Finalize":  trace.Shutdown,
		"MPI_Scan":      trace.Wait,
		"MPI_Comm_rank": trace.Wait,
		"produce":       trace.Work,
		"mpirun":        trace.Work,
		"":              trace.Work,
	} {
		if got, ok := Role(name); got != want || ok != (want != trace.Work) {
			t.Errorf("Role(%q) = %v, %v; want %v", name, got, ok, want)
		}
	}
}
