package registry

import (
	"errors"
	"math"
	"sync/atomic"
)

// A pulled source turns the raw readings of a library's own number into an
// event's. A cumulative one never goes down: if the library zeroes the number,
// or it wraps, what it had reached is carried and a gap is counted.
type pulled struct {
	Source
	scalar Scalar
	run    atomic.Pointer[run] // nil for an instant source
}

// A run is a stretch of readings that never fell.
type run struct {
	highest atomic.Uint64
	carried Number
	gaps    uint32
}

// A mark is what was known before a raw reading began. Only a reading below
// that has fallen; concurrent ones may finish in any order.
type mark struct {
	run     *run
	highest uint64
}

var errNotFinite = errors.New("its value is not finite")

func (p *pulled) init(data any, scalar Scalar, cumulative bool) {
	p.data, p.scalar = data, scalar
	if cumulative {
		p.run.Store(new(run))
	}
}

func (p *pulled) mark() mark {
	r := p.run.Load()
	if r == nil {
		return mark{}
	}
	return mark{r, r.highest.Load()}
}

func (p *pulled) observe(before mark, bits uint64) (Number, uint32, error) {
	raw, r := p.scalar.Number(bits), before.run
	if r == nil {
		return instant(raw)
	}
	if math.IsNaN(raw.Float) || math.IsInf(raw.Float, 0) {
		return raw, 0, errNotFinite
	}
	if bits == before.highest && p.run.Load() == r {
		return r.carried.Plus(raw), r.gaps, nil
	}
	if highest := p.scalar.Number(before.highest); raw.less(highest) {
		p.fall(r, highest, raw, bits)
		return p.highestTotal()
	}
	for old := before.highest; p.scalar.Number(old).less(raw) && !r.highest.CompareAndSwap(old, bits); {
		old = r.highest.Load()
	}
	if p.run.Load() != r {
		return p.highestTotal()
	}
	return r.carried.Plus(raw), r.gaps, nil
}

func (p *pulled) fall(r *run, highest, raw Number, bits uint64) {
	next := &run{carried: r.carried.Plus(highest), gaps: r.gaps + 1}
	if x := raw.Float64(); x < 0 || x >= highest.Float64()/2 {
		next.carried = next.carried.minus(raw) // it did not start again from zero
	}
	next.highest.Store(bits)
	mu.Lock()
	defer mu.Unlock()
	if p.run.CompareAndSwap(r, next) && p.event != nil { // a struct's field is read with others before it is declared
		p.event.replan(&p.Source)
	}
}

// highestTotal returns the most that any reader has been told.
func (p *pulled) highestTotal() (Number, uint32, error) {
	r := p.run.Load()
	if r == nil {
		return Number{}, 0, nil
	}
	return r.carried.Plus(p.scalar.Number(r.highest.Load())), r.gaps, nil
}
