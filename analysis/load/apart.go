package load

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

var rankInName = regexp.MustCompile(`(?i)(?:^|[^a-z])rank[-_.]?(\d{1,9})(?:\D|$)`)

// relocated is a source with other locations, in the same order.
type relocated struct {
	profile.Source
	shape profile.Shape
}

func (r *relocated) Shape() *profile.Shape { return &r.shape }

// setApart names the locations that could be any process's after their file, and gives
// them the rank in its name. Neither depends on the order of the files.
func setApart(s profile.Source, path string) profile.Source {
	anywhere := func(l profile.Location) bool { return l.Host == "" && l.Rank == profile.None }
	if !slices.ContainsFunc(s.Shape().Locations, anywhere) {
		return s
	}
	if dir := filepath.Dir(path); dir != "." && slices.Contains(recorded, filepath.Base(path)) {
		path = dir
	}
	rank := int64(profile.None)
	if match := rankInName.FindStringSubmatch(filepath.Base(path)); match != nil {
		rank, _ = strconv.ParseInt(match[1], 10, 64) // nine digits at most
	}
	r := &relocated{s, *s.Shape()}
	r.shape.Locations = slices.Clone(r.shape.Locations)
	for i, l := range r.shape.Locations {
		if anywhere(l) {
			l.Rank, l.Name = rank, strings.TrimSpace(path+" "+l.Name)
			r.shape.Locations[i] = l
		}
	}
	return r
}
