// Package cube reads the .cubex files of Score-P and Scalasca as profiles.
package cube

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/sdekit/sdekit/analysis/internal/inclusive"
	"github.com/sdekit/sdekit/analysis/internal/runinfo"
	"github.com/sdekit/sdekit/analysis/profile"
)

var units = map[string]string{"sec": "s", "bytes": "By"}

// A reader has the calls of an anchor, by their place in pre-order.
type reader struct {
	builder  *profile.Builder
	members  map[string][]byte
	nodes    []profile.Node
	children [][]int

	// Rows are numbered by their place in one of these walks, and not by the calls' ids.
	exclusiveOrder, inclusiveOrder []int
}

// Read reads a .cubex. Metrics that do not add up, such as minima and maxima, are left
// out, and are listed in the metadata "left out".
func Read(archive io.Reader) (*profile.Profile, error) {
	members, err := unpack(archive)
	if err != nil {
		return nil, err
	}
	if members["anchor.xml"] == nil {
		return nil, errors.New("a tar archive with no anchor.xml, so not a .cubex")
	}
	b := profile.NewBuilder()
	r := reader{builder: b, members: members}
	a, err := readAnchor(members["anchor.xml"])
	if err == nil {
		err = r.define(a)
	}
	if err != nil {
		return nil, fmt.Errorf("anchor.xml: %w", err)
	}
	var leftOut []string
	for _, m := range a.metrics {
		if t, addsUp := numberTypes[m.typ]; !addsUp || strings.Contains(m.kind, "DERIVED") {
			leftOut = append(leftOut, m.name)
		} else if err := r.addMetric(m, t); err != nil {
			return nil, fmt.Errorf("metric %s: %w", m.name, err)
		}
	}
	if b.Metadata = a.attributes; leftOut != nil {
		b.Metadata["left out"] = strings.Join(leftOut, ", ")
	}
	runinfo.Count(&b.Shape)
	return b.Profile(), nil
}

func (r *reader) define(a *anchor) error {
	for id := range len(a.locations) {
		l, ok := a.locations[id]
		if !ok {
			return fmt.Errorf("there is no location %d", id)
		}
		runinfo.AddDistinct(r.builder, l)
	}
	tree, frames := r.builder.Tree, map[int]profile.FrameID{}
	r.children = make([][]int, len(a.calls))
	for i, c := range a.calls {
		if _, known := frames[c.region]; !known {
			frame, ok := a.regions[c.region]
			if !ok {
				return fmt.Errorf("there is no region %d", c.region)
			}
			frames[c.region] = tree.Intern(frame)
		}
		parent := profile.Root
		if c.parent >= 0 {
			parent, r.children[c.parent] = r.nodes[c.parent], append(r.children[c.parent], i)
		}
		r.nodes, r.exclusiveOrder = append(r.nodes, tree.Child(parent, frames[c.region])), append(r.exclusiveOrder, i)
	}
	for i, c := range a.calls {
		if c.parent < 0 {
			r.inclusiveOrder = append(r.inclusiveOrder, i)
		}
		r.inclusiveOrder = append(r.inclusiveOrder, r.children[i]...)
	}
	return nil
}

func (r *reader) addMetric(m *element, t numberType) error {
	b, known := r.builder, len(r.builder.Metrics)
	metric := b.AddMetric(profile.Metric{Name: m.name, Unit: units[m.unit]})
	if metric < known {
		return errors.New("it is defined twice")
	}
	if m.name == "time" || m.unit == "sec" && b.Metrics[b.Default].Unit != "s" {
		b.Default = metric
	}
	indexName, dataName := fmt.Sprint(m.id, ".index"), fmt.Sprint(m.id, ".data")
	index, data := r.members[indexName], r.members[dataName]
	if index == nil && data == nil {
		return nil // it is zero everywhere
	}
	delete(r.members, indexName)
	delete(r.members, dataName)
	order, isInclusive := r.exclusiveOrder, m.kind == "INCLUSIVE"
	if isInclusive {
		order = r.inclusiveOrder
	}
	stored, err := readMatrix(index, data, t, order, len(b.Locations))
	if err != nil {
		return err
	}
	b.Grow(metric, len(data)/t.size)
	own, below := make([]float64, len(b.Locations)), make([]float64, len(b.Locations))
	for call, node := range r.nodes {
		found := stored.rows[call] != nil
		stored.addRow(own, call)
		for _, child := range r.children[call] {
			if isInclusive && stored.rows[child] != nil {
				stored.addRow(below, child)
				found = true
			}
		}
		if !found {
			continue
		}
		for l, x := range own {
			if math.IsNaN(x - x) {
				return fmt.Errorf("it has the value %v", x)
			}
			b.Add(metric, node, int32(l), inclusive.Self(x, below[l]))
		}
		clear(own)
		clear(below)
	}
	return nil
}
