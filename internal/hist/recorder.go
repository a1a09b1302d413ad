package hist

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/rt"
)

// A Recorder is a histogram that many goroutines update at once. Values wait in
// a buffer per P and are counted in batches, in whichever stripe is free. A
// reader holds one stripe at a time, so writers never wait for it.
type Recorder struct {
	rt.Buffers
	stripes [4]atomic.Pointer[stripe] // made when those before it are all busy
	reading sync.Mutex
}

type stripe struct {
	busy atomic.Bool
	summary
	offsets [octaves]uint16 // of each octave's page in counts; 0 for none
	counts  []uint32        // starts with one unused element
	spilled *Histogram      // what was moved out before counts could wrap
}

// spillAt is a count that no bucket of a stripe has reached.
const spillAt = math.MaxUint32 - 1024

// Record counts x through the buffers, whatever their gate says.
func (r *Recorder) Record(x float64) { r.Append(x, r) }

// Standalone readies a recorder that nobody will listen to for [rt.Append].
func (r *Recorder) Standalone() { r.Hook = (*standalone)(r) }

type standalone Recorder

func (s *standalone) SlowInt(n int64) { s.SlowFloat(float64(n)) }

func (s *standalone) SlowFloat(x float64) {
	(*Recorder)(s).Record(x)
	s.Reopen()
}

// Take implements [rt.Sink]. The hint is the stripe that was free last time.
func (r *Recorder) Take(values []float64, hint uint8) uint8 {
	for try := 0; ; try++ {
		i := (int(hint) + try) % len(r.stripes)
		s := r.stripes[i].Load()
		if s == nil {
			r.stripes[i].CompareAndSwap(nil, &stripe{summary: emptySummary(), counts: make([]uint32, 1)})
			s = r.stripes[i].Load()
		}
		if !s.busy.Load() && s.busy.CompareAndSwap(false, true) {
			s.count(values)
			s.busy.Store(false)
			return uint8(i)
		}
		if try >= len(r.stripes) {
			rt.Relax()
		}
	}
}

// TakeOne implements [rt.Sink].
func (r *Recorder) TakeOne(x float64) { r.Take([]float64{x}, 0) }

// AddTo adds to h all that was recorded before the call.
func (r *Recorder) AddTo(h *Histogram) {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.Drain(r)
	for i := range r.stripes {
		if s := r.stripes[i].Load(); s != nil {
			for !s.busy.CompareAndSwap(false, true) {
				runtime.Gosched()
			}
			s.addTo(h)
			s.busy.Store(false)
		}
	}
}

func (s *stripe) count(values []float64) {
	if s.Count >= spillAt {
		s.spill()
	}
	if !allWhole(values) {
		s.Fractional++
	}
	for {
		counted := s.countUsual(values)
		s.Count += uint64(counted)
		if values = values[counted:]; len(values) == 0 {
			return
		}
		if x := values[0]; math.IsNaN(x) || math.IsInf(x, 0) {
			s.NotFinite++
			values = values[1:]
		} else {
			s.makeRoom(x)
		}
	}
}

// countUsual counts values up to the first that is not finite or has no page,
// and returns how many.
func (s *stripe) countUsual(values []float64) int {
	var places [128]uint16
	counted := s.locateAll(values[:min(len(values), len(places))], &places)
	// On some machines a load waits for the addresses of all earlier stores, so
	// places are found first and then loaded ahead. Spare ones are the unused 0.
	counts := s.counts
	for i := 0; i < counted; i += 4 {
		next := places[i&(len(places)-4):][:4]
		a, b, c, d := next[0], next[1], next[2], next[3]
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
	}
	return counted
}

// locateAll calls nothing, so that its variables stay in registers.
func (s *stripe) locateAll(values []float64, places *[128]uint16) (located int) {
	sum, lowest, highest := 0.0, s.Min, s.Max
	for ; located < len(values); located++ {
		x := values[located]
		if !(x >= lowest && x <= highest) {
			if !(x >= -math.MaxFloat64 && x <= math.MaxFloat64) {
				break
			}
			if x < lowest {
				lowest = x
			}
			if x > highest {
				highest = x
			}
		}
		o, bucket := locate(x)
		offset := s.offsets[o]
		if offset == 0 {
			break
		}
		places[located&(len(places)-1)] = offset + uint16(bucket)
		sum += x
	}
	s.Sum, s.Min, s.Max = s.Sum+sum, lowest, highest
	return located
}

func allWhole(values []float64) bool {
	for _, x := range values {
		// The cheap test fails for whole numbers beyond int64 too, and for NaN.
		if float64(int64(x)) != x && math.Abs(x) < 1<<mantissaBits {
			return false
		}
	}
	return true
}

func (s *stripe) makeRoom(x float64) {
	o, _ := locate(x)
	used := len(s.counts)
	if cap(s.counts) < used+buckets {
		// append would double the memory; an eighth more keeps copying linear.
		s.counts = append(make([]uint32, 0, used+used/8+buckets), s.counts...)
	}
	s.offsets[o], s.counts = uint16(used), s.counts[:used+buckets]
}

func (s *stripe) spill() {
	all := New()
	s.addTo(all)
	s.spilled, s.summary = all, emptySummary()
	clear(s.counts)
}

func (s *stripe) addTo(h *Histogram) {
	if s.spilled != nil {
		h.Add(s.spilled)
	}
	h.add(s.summary)
	for o, offset := range s.offsets {
		if offset != 0 {
			page := h.page(octave(o))
			for bucket, n := range s.counts[offset:][:buckets] {
				page[bucket] += uint64(n)
			}
		}
	}
}
