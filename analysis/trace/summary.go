package trace

// A Summary counts what a stream holds.
type Summary struct {
	Events   int64           // recorded ones; inferred ones are not counted
	ByKind   [Post + 1]int64 // the same, by kind
	Contexts int             // distinct paths of nested regions, by their short names, and of sampled frames
}

// Summarize reads s to its end.
func Summarize(s Stream) (Summary, error) {
	type path struct{ parent, name int32 }
	var (
		sum     Summary
		defs    = s.Definitions()
		names   = shortNames(defs.Regions)
		paths   = map[path]int32{}
		parents = []int32{0}
		current []int32 // each location's path
		sampled = make([]bool, len(defs.Frames))
	)
	for e, err := range Events(s) {
		if err != nil {
			return sum, err
		}
		if e.Flags&Inferred == 0 {
			sum.Events++
			sum.ByKind[e.Kind]++
		}
		for int(e.Location) >= len(current) {
			current = append(current, 0)
		}
		switch at := &current[e.Location]; e.Kind {
		case Enter:
			p := path{*at, names[e.Ref]}
			if *at = paths[p]; *at == 0 {
				*at = int32(len(parents))
				paths[p], parents = *at, append(parents, p.parent)
			}
		case Leave:
			*at = parents[*at]
		case Sample:
			for f := int(e.Size); f != 0 && !sampled[f]; f = defs.Frames[f].Caller {
				sampled[f] = true
				sum.Contexts++
			}
		}
	}
	sum.Contexts += len(paths)
	return sum, nil
}

// shortNames gives the regions numbers that are equal where their short names are.
func shortNames(regions []Region) []int32 {
	numbers, first := make([]int32, len(regions)), map[string]int32{}
	for i, r := range regions {
		if _, ok := first[r.ShortName()]; !ok {
			first[r.ShortName()] = int32(i)
		}
		numbers[i] = first[r.ShortName()]
	}
	return numbers
}
