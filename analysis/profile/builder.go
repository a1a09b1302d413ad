package profile

import "slices"

// A Builder makes a [Profile]. Its shape's tree, default, metadata and notes are set directly.
type Builder struct {
	Shape
	locations map[Location]int32
	cells     [][]cell // by metric
}

type cell struct {
	node     Node
	location int32
	value    float64
}

// NewBuilder returns a builder of an empty profile.
func NewBuilder() *Builder {
	return &Builder{Shape: Shape{Tree: NewTree(), Metadata: map[string]string{}}, locations: map[Location]int32{}}
}

// AddMetric returns a metric's index, and adds it if it is new.
func (b *Builder) AddMetric(m Metric) int {
	if i := slices.Index(b.Metrics, m); i >= 0 {
		return i
	}
	b.Metrics, b.cells = append(b.Metrics, m), append(b.cells, nil)
	return len(b.Metrics) - 1
}

// AddLocation returns a location's index, and adds it if it is new.
func (b *Builder) AddLocation(l Location) int32 {
	i, known := b.locations[l]
	if !known {
		i = int32(len(b.Locations))
		b.locations[l], b.Locations = i, append(b.Locations, l)
	}
	return i
}

// Add adds to a context's own value at a location.
func (b *Builder) Add(metric int, node Node, location int32, self float64) {
	if self != 0 {
		b.cells[metric] = append(b.cells[metric], cell{node, location, self})
	}
}

// Grow makes room for n more values of a metric.
func (b *Builder) Grow(metric, n int) { b.cells[metric] = slices.Grow(b.cells[metric], n) }

// Profile ends the building.
func (b *Builder) Profile() *Profile {
	p := &Profile{shape: b.Shape, columns: make([]column, len(b.cells))}
	for i, cells := range b.cells {
		p.columns[i].cells = cells
	}
	*b = Builder{}
	return p
}
