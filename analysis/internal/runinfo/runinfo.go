// Package runinfo has what the readers of parallel runs do alike with their locations.
package runinfo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// AddDistinct adds a location that its file tells from all others, though perhaps by a
// level that the model lacks. A repeat gets its number in its name.
func AddDistinct(b *profile.Builder, l profile.Location) int32 {
	for next := len(b.Locations); ; l.Name = strings.TrimSpace(fmt.Sprintf("%s #%d", l.Name, next)) {
		if i := b.AddLocation(l); int(i) == next {
			return i
		}
	}
}

// Count sets the metadata "ranks" and "threads", the most of any rank, where there are some.
func Count(s *profile.Shape) {
	threads, most := map[int64]int{}, 0
	for _, l := range s.Locations {
		n := threads[l.Rank]
		if l.Thread != profile.None {
			n++
		}
		threads[l.Rank], most = n, max(most, n)
	}
	delete(threads, profile.None)
	for key, n := range map[string]int{"ranks": len(threads), "threads": most} {
		if n > 0 {
			s.Metadata[key] = strconv.Itoa(n)
		}
	}
}
