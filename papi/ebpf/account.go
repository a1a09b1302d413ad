//go:build linux && (amd64 || arm64)

package ebpf

import (
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
)

// These mirror bpf/tasks.c.

const (
	maxAccounts = 256
	callNumbers = 512
	unnamedCall = callNumbers - 1
	bucketBits  = 6
	buckets     = 31 << bucketBits
)

// A subject says whom an account counts.
type subject struct {
	since   atomic.Uint64 // 0 if the account is free
	process uint32        // 0 for the programs that this one starts
	thread  uint32        // 0 for all
}

type ledger struct {
	lost           atomic.Uint64 // happenings that the kernel had no memory for
	accountsUsed   atomic.Uint32
	followChildren atomic.Uint32
	subjects       [maxAccounts]subject
}

// An account holds one running set's counts, with times in nanoseconds. Sets
// cannot share one, because each leaves out the part of a wait before its Start.
type account struct {
	offCPU, threadsOffCPU             atomic.Uint64
	voluntarySwitches, forcedSwitches atomic.Uint64
	readBytes, writtenBytes           atomic.Uint64
	queuedTime                        atomic.Uint64
	queued                            [buckets]atomic.Uint64
	calls, callTime                   [callNumbers]atomic.Uint64
}

// waits counts run-queue waits by length.
type waits [buckets]uint64

// quantile returns the middle of the bucket that holds quantile q, in
// nanoseconds, and whether that bucket has an upper bound.
func (w *waits) quantile(q float64, count uint64) (ns float64, bounded bool) {
	bucket := 0
	for rank := hist.Rank(q, count); rank >= w[bucket]; bucket++ {
		rank -= w[bucket]
	}
	shift := max(bucket>>bucketBits-1, 0)
	low, width := (bucket-shift<<bucketBits)<<shift, 1<<shift
	return float64(low) + float64(width-1)/2, bucket < buckets-1
}
