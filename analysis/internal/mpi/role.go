// Package mpi tells the trace readers what a location does in an MPI call.
package mpi

import (
	"strings"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Role returns the role of the call with this name, such as "MPI_Send" or "pmpi_send_",
// and false if it is not MPI's. A role that [trace.Role.Meets] needs rounds from the reader.
//
// The collectives that meet are those that ClockTalk synchronises, so that efficiencies
// can be compared with it. In the others, as in local calls, a rank merely does no useful work.
func Role(name string) (trace.Role, bool) {
	call, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(name), "p"), "mpi_")
	if !ok {
		return trace.Work, false
	}
	switch strings.TrimRight(call, "_") {
	case "send", "bsend", "ssend", "rsend", "isend", "ibsend", "issend", "irsend",
		"recv", "irecv", "mrecv", "imrecv", "probe", "mprobe", "sendrecv", "sendrecv_replace",
		"start", "startall", "wait", "waitall", "waitany", "waitsome":
		return trace.Flow, true
	case "test", "testall", "testany", "testsome", "iprobe", "improbe", "request_get_status":
		return trace.Poll, true
	case "barrier":
		return trace.Barrier, true
	case "allreduce", "alltoall", "alltoallv", "allgather", "reduce_scatter":
		return trace.AllToAll, true
	case "bcast", "reduce", "gather", "gatherv", "igatherv":
		return trace.Collective, true
	case "init", "init_thread":
		return trace.Startup, true
	case "finalize":
		return trace.Shutdown, true
	}
	return trace.Wait, true
}
