//go:build linux && !go1.28 && !purego && !race

package rt

// stampInAssembly is set where assembly can find the P and read the clock.
var stampInAssembly bool //nolint:unused // assembly reads it

func allowAssemblyStamps(useCycles bool) { stampInAssembly = layoutOK && useCycles }

// StampEnter appends a record of the present time to the P's tape, and returns the
// goroutine's pass. It returns nil, and does nothing, unless that is the simplest
// case: the tape has room, it and the goroutine share their latest record, and the
// pass holds the key.
func StampEnter(tapes *Tapes, key, head uint64) *Pass

// StampLeave is StampEnter for a leave, whose head is 0. The pass must be the goroutine's.
func StampLeave(tapes *Tapes, key uint64, pass *Pass) *Pass

//nolint:unused // assembly jumps here
func slowStampEnter(tapes *Tapes, key, head uint64) *Pass { return stamp(tapes, key, head, nil, 1) }

//nolint:unused // assembly jumps here
func slowStampLeave(tapes *Tapes, key uint64, pass *Pass) *Pass {
	return stamp(tapes, key, 0, pass, -1)
}
