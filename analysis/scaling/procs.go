package scaling

import (
	"errors"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Layout counts where a run was measured, GPUs aside.
type Layout struct {
	Ranks, Locations int
}

// LayoutOf counts some of a profile's locations, or all if they are nil.
func LayoutOf(shape *profile.Shape, locations []int32) (l Layout) {
	ranks := map[int64]bool{}
	for i, place := range shape.Locations {
		if _, chosen := slices.BinarySearch(locations, int32(i)); !chosen && locations != nil || place.GPUContext != profile.None || place.Stream != profile.None {
			continue
		}
		if l.Locations++; place.Rank != profile.None {
			ranks[place.Rank] = true
		}
	}
	l.Ranks = len(ranks)
	return l
}

// Processors returns each run's ranks if those vary, and otherwise its locations, and says which.
func Processors(runs []Layout) (procs []int, counted string, err error) {
	var ranks, locations []int
	for _, l := range runs {
		ranks, locations = append(ranks, l.Ranks), append(locations, l.Locations)
	}
	varies := func(counts []int) bool {
		return len(counts) > 0 && 0 < slices.Min(counts) && slices.Min(counts) < slices.Max(counts)
	}
	switch {
	case varies(ranks):
		return ranks, "ranks", nil
	case varies(locations):
		return locations, "locations", nil
	}
	return nil, "", errors.New("the runs differ in neither ranks nor locations")
}
