package otf2

import (
	"errors"
	"math"
	"math/bits"
	"os"
	"sort"
	"time"
)

// What a location's mapping tables translate.
const (
	regionIDs       = 3
	metricIDs       = 5
	communicatorIDs = 6
	parameterIDs    = 7
	contextIDs      = 10
	generatorIDs    = 11
)

// longestRun keeps sums of times from overflowing.
const longestRun = time.Duration(1 << 60)

// A source is a location's files, and what its own definitions say.
type source struct {
	path    string // without an extension
	empty   bool   // it is said to have no events, so it needs no file
	speaker int32  // the location that stands for it in MPI's communicators

	mappings    [generatorIDs + 1]map[uint64]uint64
	offsets     []clockOffset // by time
	timed       bool
	first, last uint64 // corrected ticks
}

type clockOffset struct {
	ticks  uint64
	offset int64
}

func (s *source) readDefinitions(chunkSize int64) error {
	r := newScanner(s.path+".def", chunkSize, 64<<10, false)
	if errors.Is(r.err, os.ErrNotExist) {
		return nil
	}
	for r.next() {
		switch r.kind {
		case mappingDef:
			kind, count, sparse := r.byte(), r.number(), r.byte() != 0
			mapping := map[uint64]uint64{}
			for i := uint64(0); i < count && !r.short; i++ {
				local := i
				if sparse {
					local = r.number()
				}
				if global := r.number(); global != local {
					mapping[local] = global
				}
			}
			if int(kind) < len(s.mappings) {
				s.mappings[kind] = mapping
			}
		case clockOffsetDef:
			if o := (clockOffset{r.fixed(8), int64(r.number())}); len(s.offsets) == 0 || o.ticks > s.offsets[len(s.offsets)-1].ticks {
				s.offsets = append(s.offsets, o)
			}
		}
	}
	return r.failure()
}

func (s *source) global(kind int, id uint64) uint64 {
	if global, mapped := s.mappings[kind][id]; mapped {
		return global
	}
	return id
}

// correct follows the line through the nearest two offsets.
func (s *source) correct(ticks uint64) uint64 {
	if len(s.offsets) < 2 {
		return ticks
	}
	i := sort.Search(len(s.offsets)-2, func(i int) bool { return s.offsets[i+1].ticks >= ticks })
	p, q := s.offsets[i], s.offsets[i+1]
	drift := float64(q.offset-p.offset) / float64(q.ticks-p.ticks) * float64(int64(ticks-p.ticks))
	return ticks + uint64(p.offset+int64(math.RoundToEven(drift)))
}

// findBounds reads the first event and the last chunk, since not all tracers state the run's length truly.
func (s *source) findBounds(chunkSize int64) {
	start := newScanner(s.path+".evt", chunkSize, 256, true)
	r := start
	if r.next(); !r.timed {
		return
	}
	s.timed, s.first = true, s.correct(r.ticks)
	s.last, start.bufferSize = s.first, 64<<10
	for at, found := (start.size-1)/chunkSize*chunkSize, false; at >= 0 && !found; at -= chunkSize {
		r = start
		for r.at = at; r.next() && r.timed; found = true {
			s.last = max(s.last, s.correct(r.ticks))
		}
	}
}

// duration converts corrected ticks to the time since the run's start, to the nearest nanosecond.
func (a *archive) duration(ticks uint64) time.Duration {
	ticks -= min(ticks, a.origin)
	if a.resolution != 1e9 {
		high, low := bits.Mul64(ticks, 1e9)
		low, carry := bits.Add64(low, a.resolution/2, 0)
		if high += carry; high >= a.resolution {
			return longestRun
		}
		ticks, _ = bits.Div64(high, low, a.resolution)
	}
	return time.Duration(min(ticks, uint64(longestRun)))
}
