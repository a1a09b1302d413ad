package efficiency

import "slices"

// A Basis says what stands for a location in a Go program. Threads, ranks and
// GPU streams always stand for themselves.
type Basis uint8

const (
	// Automatic takes Workers if named goroutines do most of the work and live,
	// on average, for half of the run or more. Otherwise it takes Procs.
	Automatic Basis = iota
	// Workers are the named goroutines, or all if none has a name.
	Workers
	// Procs are a process's GOMAXPROCS places, of which the n-th is busy while n goroutines or more work.
	Procs
)

// A population is what the useful times are taken over.
type population struct {
	basis      Basis
	own, procs []*account
	size       int // Ps that were never used have no account
}

func (p population) accounts() []*account { return slices.Concat(p.own, p.procs) }

func (r *run) count() (p population) {
	var (
		all, named, placeless  []*account
		work, namedWork, lives float64
	)
	for i, l := range r.locations {
		switch {
		case l == nil || !l.chosen:
		case !l.goroutine:
			p.own = append(p.own, &l.account)
		default:
			all, work = append(all, &l.account), work+float64(l.useful)
			if l.task == nil {
				placeless = append(placeless, &l.account)
			}
			if r.defs.Locations[i].Name != "" {
				named, namedWork, lives = append(named, &l.account), namedWork+float64(l.useful), lives+float64(l.now-l.born)
			}
		}
	}
	workers := 2*namedWork > work && 2*lives >= float64(len(named))*float64(r.end-r.grid.start)
	switch {
	case len(all) == 0:
	case len(named) > 0 && (r.Basis == Workers || r.Basis == Automatic && workers):
		p.basis, p.own = Workers, append(p.own, named...)
	case len(placeless) == len(all):
		p.basis, p.own = Workers, append(p.own, all...)
	default:
		p.basis, p.own = Procs, append(p.own, placeless...)
		p.procs, p.size = r.procs.accounts()
	}
	p.size += len(p.own)
	return p
}
