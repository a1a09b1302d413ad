package profile

import (
	"cmp"
	"fmt"
	"strings"
)

// None stands for a level that a location does not have.
const None = -1

// A Location is where values were measured. Equal locations are the same one.
type Location struct {
	Host               string
	Name               string // of a worker, say; may be empty
	Rank, Thread       int64  // a goroutine is a thread
	GPUContext, Stream int64
}

// Nowhere is the location of values that have none. Others are made by setting its levels.
var Nowhere = Location{Rank: None, Thread: None, GPUContext: None, Stream: None}

// String gives the numbered levels and the name, as "rank 3 thread 0".
func (l Location) String() string {
	var parts []string
	for i, id := range [...]int64{l.Rank, l.Thread, l.GPUContext, l.Stream} {
		if id != None {
			parts = append(parts, fmt.Sprint([...]string{"rank ", "thread ", "gpucontext ", "gpustream "}[i], id))
		}
	}
	if l.Name != "" {
		parts = append(parts, l.Name)
	}
	return cmp.Or(strings.Join(parts, " "), l.Host, "all")
}

// Compare orders locations by rank, host, and then their other levels.
func (l Location) Compare(other Location) int {
	if l.Rank != other.Rank {
		return cmp.Compare(l.Rank, other.Rank)
	}
	return cmp.Or(cmp.Compare(l.Host, other.Host), cmp.Compare(l.GPUContext, other.GPUContext), cmp.Compare(l.Stream, other.Stream),
		cmp.Compare(l.Thread, other.Thread), cmp.Compare(l.Name, other.Name))
}
