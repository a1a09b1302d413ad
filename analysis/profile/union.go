package profile

import (
	"fmt"
	"maps"
	"slices"
)

// Union returns all the paths, metrics and locations of some profiles. Values at
// equal locations add up. It keeps the metadata that no two profiles disagree on.
func Union(sources ...Source) (*Profile, error) {
	b := NewBuilder()
	disputed := map[string]bool{}
	for _, s := range sources {
		if err := b.include(s); err != nil {
			return nil, err
		}
		for key, value := range s.Shape().Metadata {
			if earlier, known := b.Metadata[key]; known && earlier != value {
				disputed[key] = true
			}
			b.Metadata[key] = value
		}
		for _, note := range s.Shape().Notes {
			if !slices.Contains(b.Notes, note) {
				b.Notes = append(b.Notes, note)
			}
		}
	}
	maps.DeleteFunc(b.Metadata, func(key, _ string) bool { return disputed[key] })
	return b.Profile(), nil
}

// include adds the values of s.
func (b *Builder) include(s Source) error {
	shape := s.Shape()
	nodes, locations := b.Tree.Graft(shape.Tree), make([]int32, len(shape.Locations))
	for i, l := range shape.Locations {
		locations[i] = b.AddLocation(l)
	}
	earlier := b.Metrics
	for from, m := range shape.Metrics {
		if i := slices.IndexFunc(earlier, func(e Metric) bool { return e.Name == m.Name }); i >= 0 && !slices.Contains(earlier, m) {
			return fmt.Errorf("metric %q has the unit %q in one profile and %q in another", m.Name, earlier[i].Unit, m.Unit)
		}
		to := b.AddMetric(m)
		if from == shape.Default && (len(earlier) == 0 || m.Outranks(b.Metrics[b.Default])) {
			b.Default = to
		}
		if err := eachOwnValue(s, from, func(n Node, l int32, x float64) { b.Add(to, nodes[n], locations[l], x) }); err != nil {
			return err
		}
	}
	return nil
}

// eachOwnValue spares a profile in memory the index of totals that Scan would make.
func eachOwnValue(s Source, metric int, visit func(Node, int32, float64)) error {
	if p, ok := s.(*Profile); ok {
		for _, c := range p.columns[metric].cells {
			visit(c.node, c.location, c.value)
		}
		return nil
	}
	return s.Scan(Selection{Metric: metric}, func(b *Block) error {
		for i, l := range b.Locations {
			visit(b.Node, l, b.Self[i])
		}
		return nil
	})
}
