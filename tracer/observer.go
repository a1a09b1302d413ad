package tracer

import (
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// observer keeps the methods of [region.Observer] out of the public type.
type observer Tracer

// number returns r's number in the trace, or excluded.
func (o *observer) number(r *region.Region) uint32 {
	if entry := r.Traced[o.slot%region.MaxTracers].Load() ^ o.serial; entry>>32 == 0 {
		return uint32(entry)
	}
	return o.define(r)
}

func (o *observer) define(r *region.Region) uint32 {
	id := uint32(excluded)
	if name := r.Name(); o.settings.wants(name.Library, name.Region) {
		id = o.catalog.region(r)
	}
	r.Traced[o.slot].Store(o.serial | uint64(id))
	return id
}

func (o *observer) Enter(v *region.Visit) {
	switch t, id := (*Tracer)(o), o.number(v.Region); {
	case id == excluded:
	case v.Region.Name().Kind == region.Barrier:
		t.record(tracefile.EnterBarrier.Head(), v.Start, uint64(id), v.Key, uint64(max(v.Parties, 0)))
	case t.boundaries != nil:
		t.record(tracefile.EnterHead(id), v.Start)
	default:
		t.recordPlain(tracefile.EnterHead(id), 1, v.Start)
	}
}

func (o *observer) Leave(v *region.Visit) {
	switch t := (*Tracer)(o); {
	case o.number(v.Region) == excluded:
	case v.Lost:
		t.record(tracefile.LeaveLate.Head(), v.End)
	case v.Received:
		t.record(tracefile.LeaveWith.Head(), v.End, v.Key)
	case t.boundaries != nil:
		t.record(tracefile.LeaveHead, v.End)
	default:
		t.recordPlain(tracefile.LeaveHead, -1, v.End)
	}
}

func (o *observer) Send(_ *region.Path, flow *region.Region, id uint64, bytes int) {
	if number := o.number(flow); number != excluded {
		(*Tracer)(o).record(tracefile.Send.Head(), rt.Ticks(), uint64(number), id, uint64(max(bytes, 0)))
	}
}

func (o *observer) Named(name string) { o.catalog.name(rt.GoroutineID(), name) }

func (*observer) Unseen(*region.Path) {}

func (*observer) Misuse() {}
