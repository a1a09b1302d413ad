package trace

import "fmt"

// Verify reads s to its end and returns the first broken promise of [Stream], for
// the tests of readers. It calls visit, unless that is nil, with each event and
// the number of regions around it.
func Verify(s Stream, visit func(e *Event, depth int)) error {
	defs := s.Definitions()
	var stacks [][]int32
	latest := defs.Start
	for e, err := range Events(s) {
		if err != nil {
			return err
		}
		if e.Time < latest || e.Time > defs.End {
			return fmt.Errorf("%+v is not between %v and %v", *e, latest, defs.End)
		}
		if latest = e.Time; !defs.cover(e) {
			return fmt.Errorf("%+v refers to something undefined", *e)
		}
		for int(e.Location) >= len(stacks) {
			stacks = append(stacks, nil)
		}
		open := stacks[e.Location]
		depth := len(open)
		switch e.Kind {
		case Enter:
			stacks[e.Location] = append(open, e.Ref)
		case Leave:
			if depth--; depth < 0 || open[depth] != e.Ref {
				return fmt.Errorf("%+v does not leave the innermost of %v", *e, open)
			}
			stacks[e.Location] = open[:depth]
		}
		if visit != nil {
			visit(e, depth)
		}
	}
	for location, open := range stacks {
		if len(open) > 0 {
			return fmt.Errorf("%v never leaves %v", defs.Locations[location], open)
		}
	}
	return nil
}

func (d *Definitions) cover(e *Event) bool {
	refs := len(d.Regions)
	if e.Kind == Value || e.Kind == Sample {
		refs = len(d.Metrics)
	}
	return uint(e.Location) < uint(len(d.Locations)) && uint(e.Ref) < uint(refs) && (e.Kind != Sample || uint64(e.Size) < uint64(len(d.Frames)))
}
