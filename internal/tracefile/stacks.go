package tracefile

import (
	"cmp"
	"slices"
)

// A Visit is a region that was entered and not yet left.
type Visit struct {
	Level                  int // how many regions enclose it
	Time                   int64
	Region, Round, Parties uint64
}

// A Stack is what is known of one goroutine's open regions.
type Stack struct {
	Goroutine uint64
	Time      int64 // of the record that Depth is from
	Depth     int
	Open      []Visit // by level; some may be missing, and those from Depth on are over
}

// Stacks finds the regions that are open after some records and summaries. The
// latest word on each level counts, so they can be added in any order.
type Stacks struct {
	all   []Stack
	index map[uint64]int
}

// All returns the stacks, until the next change.
func (s *Stacks) All() []Stack { return s.all }

func (s *Stacks) reset() {
	s.all = s.all[:0]
	clear(s.index)
}

func (s *Stacks) of(goroutine uint64) *Stack {
	i, ok := s.index[goroutine]
	if !ok {
		if s.index == nil {
			s.index = map[uint64]int{}
		}
		i = len(s.all)
		s.index[goroutine] = i
		s.all = slices.Grow(s.all, 1)[:i+1]
		s.all[i] = Stack{Goroutine: goroutine, Open: s.all[i].Open[:0]}
	}
	return &s.all[i]
}

func (s *Stack) settle(time int64, depth int) {
	if time >= s.Time {
		s.Time, s.Depth = time, depth
	}
}

func (s *Stack) enter(v Visit) {
	i, found := slices.BinarySearchFunc(s.Open, v.Level, func(v Visit, level int) int { return cmp.Compare(v.Level, level) })
	if !found {
		s.Open = slices.Insert(s.Open, i, v)
	} else if v.Time >= s.Open[i].Time {
		s.Open[i] = v
	}
}

// Visit returns the visit that an enter record begins.
func (r *Record) Visit() Visit {
	v := Visit{Level: r.Depth, Time: r.Time, Region: r.Fields[0]}
	if r.Kind == EnterBarrier {
		v.Round, v.Parties = r.Fields[1], r.Fields[2]
	}
	return v
}

// AddRecord takes one record into account.
func (s *Stacks) AddRecord(r *Record) {
	nesting := r.Kind.Nesting()
	if nesting == 0 && r.Kind != Gap {
		return
	}
	stack := s.of(r.Goroutine)
	stack.settle(r.Time, r.Depth+nesting)
	if nesting > 0 {
		stack.enter(r.Visit())
	}
}

// AddSummary takes all the records of a chunk into account, without decoding them.
func (s *Stacks) AddSummary(h *Header, summary []byte) error {
	in := scanner{data: summary}
	before := func() int64 { return h.End - int64(in.upTo(uint64(h.End))) }
	for in.more() {
		stack := s.of(in.number())
		stack.settle(before(), int(in.upTo(MaxDepth)))
		for n := in.upTo(MaxDepth); n > 0 && !in.failed; n-- {
			stack.enter(Visit{int(in.upTo(MaxDepth)), before(), in.number(), in.number(), in.number()})
		}
	}
	return in.err()
}

// Prune forgets the goroutines that had nothing open before a time, for a caller
// that has added everything earlier. Of the others it keeps about limit visits.
func (s *Stacks) Prune(before int64, limit int) {
	clear(s.index)
	s.all = slices.DeleteFunc(s.all, func(stack Stack) bool {
		if stack.Time >= before {
			return false
		}
		limit -= stack.Depth
		return stack.Depth == 0 || limit < 0
	})
	for i := range s.all {
		s.index[s.all[i].Goroutine] = i
	}
}

// AppendChunks appends chunks without records whose summaries say what s knows.
// No time in s may be after end.
func (s *Stacks) AppendChunks(out []byte, end int64) (_ []byte, chunks uint64) {
	var summary []byte
	for i := range s.all {
		summary = appendSummary(summary, s.all[i:i+1], end)
		if len(summary) > MaxPart/16 || i == len(s.all)-1 {
			out = AppendChunk(out, Header{Kind: EventsChunk, Flags: Essential, Start: end, End: end}, summary, nil)
			summary, chunks = summary[:0], chunks+1
		}
	}
	return out, chunks
}

func appendSummary(out []byte, stacks []Stack, end int64) []byte {
	for _, stack := range stacks {
		open := stack.Open
		for len(open) > 0 && open[len(open)-1].Level >= stack.Depth {
			open = open[:len(open)-1]
		}
		out = appendNumbers(out, stack.Goroutine, uint64(end-stack.Time), uint64(stack.Depth), uint64(len(open)))
		for _, v := range open {
			out = appendNumbers(out, uint64(v.Level), uint64(end-v.Time), v.Region, v.Round, v.Parties)
		}
	}
	return out
}
