package timeline

import (
	"slices"
	"time"
)

const (
	tileBins  = 1024
	tileRows  = 32
	maxNested = 8  // regions of a stack: the outer ones, and the innermost
	shares    = 16 // the steps in which a bin's shares of time are given
	wideBins  = 4  // from which a step is kept apart from its like
)

// A span is the time of a tile: tileBins bins of 2^level nanoseconds.
type span struct {
	from  time.Duration
	level int
}

func (s span) edge(bin int) time.Duration { return s.from + time.Duration(bin)<<s.level }
func (s span) bin(t time.Duration) int    { return int((t - s.from) >> s.level) }
func (s span) to() time.Duration          { return s.edge(tileBins) }

// A tile is the picture of some rows in a span.
type tile struct {
	Names  []string `json:"names"`
	Rows   [][]run  `json:"rows"`
	Stacks []stack  `json:"stacks"`
	Arrows []arrow  `json:"arrows"`
	Stride uint32   `json:"stride"` // about one message in so many has an arrow
}

// A run is bins that look alike: how many, their stack or -1, and the shares of them spent alive and waiting.
type run [4]int32

type stack struct {
	Location string  `json:"location"`
	Regions  []int32 `json:"regions"` // outermost first
}

type place struct{ location, context int32 }

// A painter finds what dominates each bin of a row.
type painter struct {
	*index
	span
	tile    *tile
	stackOf map[place]int32

	runs     []run
	done     int             // bins in runs
	apart    bool            // the last run is one wide step
	spent    []time.Duration // in the open bin, by context
	visitors []place         // of those contexts
}

func (x *index) tile(s span, page int) *tile {
	t := &tile{Stacks: []stack{}, Names: []string{}}
	p := painter{index: x, span: s, tile: t, stackOf: map[place]int32{}, spent: make([]time.Duration, len(x.contexts))}
	for _, r := range x.rows[page*tileRows : min(len(x.rows), (page+1)*tileRows)] {
		p.runs, p.done = []run{}, 0
		for _, location := range x.between(r, s.from, s.to()) {
			p.addLife(location)
		}
		p.closeBin()
		t.Names, t.Rows = append(t.Names, x.rowName(r)), append(t.Rows, p.runs)
	}
	t.Arrows, t.Stride = x.arrows(s, page)
	return t
}

func (p *painter) addLife(location int32) {
	l, spent, from, to := &p.lives[location], p.spent, p.from, p.to()
	binEnd := p.edge(p.done + 1)
	for i, limit := l.steps(from, to); i < limit; i++ {
		begin, end := l.cut(i, from, to)
		if context := l.contexts[i]; end <= binEnd && spent[context] > 0 { // nearly every step, in a dense trace
			spent[context] += end - begin
		} else {
			p.add(begin, end, place{location, context})
			binEnd = p.edge(p.done + 1)
		}
	}
}

func (p *painter) add(from, to time.Duration, at place) {
	for from < to {
		if bin := p.bin(from); bin > p.done {
			if p.closeBin(); bin > p.done {
				p.emit(run{int32(bin - p.done), -1})
			}
		}
		end := min(to, p.edge(p.done+1))
		if whole := p.bin(to) - p.done; whole > 0 && from == p.edge(p.done) {
			r := run{int32(whole), p.stack(at), shares}
			if p.contexts[at.context].waits {
				r[3] = shares
			}
			p.emit(r)
			end = p.edge(p.done)
		} else {
			if p.spent[at.context] == 0 {
				p.visitors = append(p.visitors, at)
			}
			p.spent[at.context] += end - from
		}
		from = end
	}
}

// closeBin weighs all work against all waiting first, so that work in many regions is not outvoted by one wait.
func (p *painter) closeBin() {
	if len(p.visitors) == 0 {
		return
	}
	var alive, waiting, most time.Duration
	for _, v := range p.visitors {
		if alive += p.spent[v.context]; p.contexts[v.context].waits {
			waiting += p.spent[v.context]
		}
	}
	var best place
	for _, v := range p.visitors {
		if p.contexts[v.context].waits == (waiting > alive-waiting) && p.spent[v.context] > most {
			best, most = v, p.spent[v.context]
		}
		p.spent[v.context] = 0
	}
	p.visitors = p.visitors[:0]
	share := func(d time.Duration) int32 { return int32((d*shares + 1<<p.level/2) >> p.level) }
	p.emit(run{1, p.stack(best), share(alive), share(waiting)})
}

func (p *painter) emit(r run) {
	p.done += int(r[0])
	wide := r[0] >= wideBins
	if last := len(p.runs) - 1; last >= 0 && [3]int32(p.runs[last][1:]) == [3]int32(r[1:]) && (!wide || !p.apart) {
		p.runs[last][0] += r[0]
		p.apart = p.apart || wide
		return
	}
	p.runs, p.apart = append(p.runs, r), wide
}

func (p *painter) stack(at place) int32 {
	i, known := p.stackOf[at]
	if !known {
		regions := []int32{}
		for c := at.context; c != 0; c = p.contexts[c].parent {
			regions = append(regions, p.contexts[c].region)
		}
		if slices.Reverse(regions); len(regions) > maxNested {
			regions = slices.Concat(regions[:maxNested-1], regions[len(regions)-1:])
		}
		i = int32(len(p.tile.Stacks))
		p.stackOf[at], p.tile.Stacks = i, append(p.tile.Stacks, stack{p.locationName(at.location), regions})
	}
	return i
}
