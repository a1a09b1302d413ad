package profile

import "slices"

// levels tells a thread from a GPU stream, say, by which numbers it has.
func (l Location) levels() (set uint8) {
	for i, id := range [...]int64{l.Rank, l.Thread, l.GPUContext, l.Stream} {
		if id != None {
			set |= 1 << i
		}
	}
	return set
}

// peers returns the locations of the sorts on which some metrics were measured, or nil for all.
// A GPU stream's lack of CPU time is no imbalance, while an idle rank's is.
func peers(s Source, metrics []int) (chosen []int32, err error) {
	all := s.Shape().Locations
	if !slices.ContainsFunc(all, func(l Location) bool { return l.levels() != all[0].levels() }) {
		return nil, nil
	}
	var measured [16]bool
	for _, metric := range metrics {
		err := s.Scan(Selection{Metric: metric, Nodes: []Node{Root}}, func(b *Block) error {
			for i, l := range b.Locations {
				measured[all[l].levels()] = measured[all[l].levels()] || b.Total[i] != 0
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, l := range all {
		if measured[l.levels()] {
			chosen = append(chosen, int32(i))
		}
	}
	return chosen, nil
}
