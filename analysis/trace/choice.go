package trace

import "github.com/sdekit/sdekit/analysis/profile"

// A Choice tells whether an analysis is to report on a location, by its index. Nil chooses all.
type Choice func(location int32) bool

// Has reports whether a location is chosen.
func (c Choice) Has(location int32) bool { return c == nil || c(location) }

// Choose returns the choice of the locations whose places match, those still to appear included.
func (d *Definitions) Choose(match func(profile.Location) bool) Choice {
	var chosen []bool
	return func(location int32) bool {
		for int(location) >= len(chosen) {
			chosen = append(chosen, match(d.Place(int32(len(chosen)))))
		}
		return chosen[location]
	}
}

// Place describes a location as profiles and location expressions do. A goroutine is a thread.
func (d *Definitions) Place(location int32) profile.Location {
	from := d.Locations[location]
	l, process := profile.Nowhere, d.Processes[from.Process]
	l.Host, l.Rank, l.Name = process.Host, int64(max(process.Rank, profile.None)), from.Name
	switch from.Kind {
	case Goroutine, Thread:
		l.Thread = int64(from.ID)
	case GPUStream:
		l.Stream = int64(from.ID)
	}
	return l
}
