package profile

import "sync"

// A Profile is a [Source] in memory.
type Profile struct {
	shape   Shape
	columns []column // by metric
}

// A column keeps a metric's values as they were added, which is all that Sum needs.
type column struct {
	cells   []cell
	once    sync.Once
	indexed *index
}

// Shape implements [Source].
func (p *Profile) Shape() *Shape { return &p.shape }

// Sum implements [Source].
func (p *Profile) Sum(metric int, locations []int32) ([]float64, error) {
	sums, wanted := make([]float64, p.shape.Tree.Len()), p.mask(locations)
	for _, c := range p.columns[metric].cells {
		if wanted == nil || wanted[c.location] {
			sums[c.node] += c.value
		}
	}
	return sums, nil
}

func (p *Profile) mask(locations []int32) []bool {
	if locations == nil {
		return nil
	}
	wanted := make([]bool, len(p.shape.Locations))
	for _, l := range locations {
		wanted[l] = true
	}
	return wanted
}

// Scan implements [Source]. Each context comes once, with its locations in rising order.
func (p *Profile) Scan(s Selection, visit func(*Block) error) error {
	c := &p.columns[s.Metric]
	c.once.Do(func() { c.indexed = newIndex(c.cells, p.shape.Tree, len(p.shape.Locations)) })

	count, wanted := len(s.Nodes), p.mask(s.Locations)
	if s.Nodes == nil {
		count = p.shape.Tree.Len()
	}
	var block, room Block
	for i := range count {
		node := Node(i)
		if s.Nodes != nil {
			node = s.Nodes[i]
		}
		if block = c.indexed.block(node); wanted != nil {
			block = room.keep(&block, wanted)
		}
		if len(block.Locations) > 0 {
			if err := visit(&block); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep fills b with the values of the wanted locations.
func (b *Block) keep(from *Block, wanted []bool) Block {
	*b = Block{from.Node, b.Locations[:0], b.Self[:0], b.Total[:0]}
	for i, l := range from.Locations {
		if wanted[l] {
			b.Locations, b.Self, b.Total = append(b.Locations, l), append(b.Self, from.Self[i]), append(b.Total, from.Total[i])
		}
	}
	return *b
}
