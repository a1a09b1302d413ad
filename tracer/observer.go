package tracer

import (
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// observer keeps the methods of [region.Observer] out of the public type.
type observer Tracer

// excluded stands in for the head of a region that a filter leaves out. No stamp takes it.
const excluded tracefile.Head = 1 << 31

// head returns that of r's plain enter, or excluded.
func (o *observer) head(r *region.Region) tracefile.Head {
	if entry := r.Traced[o.slot].Load() ^ o.serial; entry>>32 == 0 {
		return tracefile.Head(entry)
	}
	head := excluded
	if name := r.Name(); o.settings.wants(name.Library, name.Region) {
		head = tracefile.EnterHead(o.catalog.region(r))
	}
	r.Traced[o.slot].Store(o.serial | uint64(head))
	return head
}

func (o *observer) Solo() region.Solo {
	if o.boundaries != nil {
		return region.Solo{}
	}
	return region.Solo{Tapes: rt.TapesOf(&o.buffers), Slot: uint(o.slot), Serial: o.serial}
}

func (o *observer) Track() *rt.Track { return &(*Tracer)(o).acquireLane().Track }

func (o *observer) Enter(v *region.Visit) {
	switch t, head := (*Tracer)(o), o.head(v.Region); {
	case head == excluded:
	case v.Region.Name().Kind == region.Barrier:
		t.record(tracefile.EnterBarrier.Head(), v.Start, head.Region(), v.Key, uint64(max(v.Parties, 0)))
	default:
		t.record(head, v.Start)
	}
}

func (o *observer) Leave(v *region.Visit) {
	switch t := (*Tracer)(o); {
	case o.head(v.Region) == excluded:
	case v.Lost:
		t.record(tracefile.LeaveLate.Head(), v.End)
	case v.Received:
		t.record(tracefile.LeaveWith.Head(), v.End, v.Key)
	default:
		t.record(tracefile.LeaveHead, v.End)
	}
}

func (o *observer) Send(_ *region.Path, flow *region.Region, id uint64, bytes int) {
	if head := o.head(flow); head != excluded {
		(*Tracer)(o).record(tracefile.Send.Head(), rt.Ticks(), head.Region(), id, uint64(max(bytes, 0)))
	}
}

func (o *observer) Named(name string) { o.catalog.name(rt.GoroutineID(), name) }

func (*observer) Unseen(*region.Path) {}

func (*observer) Misuse() {}
