package gotrace

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const batchSize = 4096

// A process is a recording that is being replayed.
type process struct {
	recording
	index  int
	offset time.Duration
	read   func() (step, error)
	next   step
	over   bool   // next is the end of the recording
	whole  member // has the metric
}

// Next implements [trace.Stream].
func (r *Reader) Next() ([]trace.Event, error) {
	r.events = r.events[:0]
	for len(r.events) < batchSize && len(r.pending) > 0 {
		p := slices.MinFunc(r.pending, func(a, b *process) int { return cmp.Compare(a.next.time, b.next.time) })
		if p.over {
			for i := range p.members {
				r.move(p, &p.members[i], 0)
			}
			r.pending = slices.DeleteFunc(r.pending, func(q *process) bool { return q == p })
			continue
		}
		r.replay(p)
		if err := r.advance(p); err != nil {
			return nil, err
		}
	}
	if len(r.events) == 0 {
		return nil, io.EOF
	}
	return r.events, nil
}

func (r *Reader) advance(p *process) (err error) {
	if p.next, err = p.read(); errors.Is(err, io.EOF) {
		p.next, p.over, err = step{time: p.now}, true, nil
	}
	p.next.time += p.offset
	return err
}

func (r *Reader) replay(p *process) {
	switch st := &p.next; st.kind {
	case end, move:
		if m := &p.members[st.who]; !m.hidden {
			r.move(p, m, path(st.ref))
		}
	case message:
		if from, to := &p.members[st.who], &p.members[st.other]; !from.hidden && !to.hidden {
			r.messages++
			r.emit(p, from, trace.Send, st.ref).ID = r.messages
			r.emit(p, to, trace.Receive, st.ref).ID = r.messages
		}
	case heap:
		e := r.emit(p, &p.whole, trace.Value, 0)
		e.Size, e.Flags = int64(pair(st.ref, st.other)), trace.Whole
	}
}

// move leaves and enters regions until m is at a path.
func (r *Reader) move(p *process, m *member, to path) {
	links, shared := r.paths.links, r.paths.common(m.at, to)
	for at := m.at; at != shared; at = links[at].parent {
		r.emit(p, m, trace.Leave, links[at].region)
	}
	first := len(r.events)
	for at := to; at != shared; at = links[at].parent {
		r.emit(p, m, trace.Enter, links[at].region)
	}
	slices.Reverse(r.events[first:])
	m.at = to
}

func (r *Reader) emit(p *process, m *member, kind trace.Kind, ref int32) *trace.Event {
	if m.location == 0 {
		l := trace.Location{Process: p.index, Kind: trace.Goroutine, ID: m.id}
		if m == &p.whole {
			l.Kind = trace.WholeProcess
		}
		r.defs.Locations = append(r.defs.Locations, l)
		m.location = int32(len(r.defs.Locations))
	}
	r.events = append(r.events, trace.Event{Time: p.next.time, Location: m.location - 1, Kind: kind, Ref: ref})
	return &r.events[len(r.events)-1]
}
