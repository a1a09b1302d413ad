package rt

import "sync/atomic"

// TapeWords makes a tape 64 KiB.
const TapeWords = 8192

// A Tape holds one P's records in order of time. Each is a head word and a time,
// and perhaps more. Only the goroutine that is running on the P appends.
type Tape struct {
	Written   atomic.Uint64 // a count of words in its low half; the rest is the owner's
	Goroutine uint64        // whose records are being appended
	Track     *Track        // that goroutine's
	Time      int64         // of the latest record
	Words     [TapeWords]uint64
}

// A Track is one goroutine's way over the tapes.
type Track struct {
	Tape  *Tape // that has its latest record; nil makes the next stamp fail
	Pass  *Pass
	Time  int64 // of that record
	Depth int   // enters less leaves
}

// A Pass lets its goroutine stamp while it holds the key that is asked for, which is never 0.
type Pass struct{ Key atomic.Uint64 }

// Tapes lists a tape for each P. Any may be nil.
type Tapes = atomic.Pointer[[]*Tape]

// stamp is what [StampEnter] and [StampLeave] do. The pass may be nil for any.
//
//nolint:unused // on amd64, only through assembly
func stamp(tapes *Tapes, key, head uint64, pass *Pass, nesting int) *Pass {
	if !layoutOK {
		return nil
	}
	goroutine, p := GoroutineID(), pin()
	var held *Pass
	if table := tapes.Load(); table != nil && p < len(*table) {
		if t := (*table)[p]; t != nil && t.Goroutine == goroutine && t.Track.Tape == t {
			track, position := t.Track, t.Written.Load()
			n := uint32(position)
			if own := track.Pass; own != nil && (pass == nil || pass == own) && own.Key.Load() == key && n < TapeWords-1 {
				t.Time = max(Ticks(), t.Time+1)
				t.Words[n], t.Words[n+1] = head, uint64(t.Time)
				track.Time, track.Depth = t.Time, track.Depth+nesting
				Publish(&t.Written, position+2)
				held = own
			}
		}
	}
	unpin()
	return held
}
