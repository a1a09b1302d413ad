package profile

import (
	"errors"
	"fmt"
	"strings"
)

// A Metric is something that was measured. Its values add up over contexts and locations.
type Metric struct {
	Name string
	Unit string // "s" for any time, "By" for bytes, empty for a count
}

// Outranks reports whether m is the default metric when profiles with the defaults m and
// other are combined, in either order: a time wins, and otherwise the first by name.
func (m Metric) Outranks(other Metric) bool {
	if isTime := m.Unit == "s"; isTime != (other.Unit == "s") {
		return isTime
	}
	return m.Name < other.Name
}

// A Shape is all of a profile but its values.
type Shape struct {
	Tree      *Tree
	Metrics   []Metric
	Default   int // the metric to show unasked: time, if there is one
	Locations []Location
	Metadata  map[string]string // about the run
	Notes     []string          // what is missing or estimated, in words
}

// Metric finds a metric by its name, in any letter case. An empty name is the
// default metric, and so is "time" if that is one and no metric has the name.
func (s *Shape) Metric(name string) (int, error) {
	name = strings.TrimSpace(name)
	var names []string
	var similar []int
	for i, m := range s.Metrics {
		if m.Name == name {
			return i, nil
		} else if strings.EqualFold(m.Name, name) {
			similar = append(similar, i)
		}
		names = append(names, fmt.Sprintf("%q", m.Name))
	}
	switch {
	case len(similar) == 1:
		return similar[0], nil
	case len(s.Metrics) == 0:
		return 0, errors.New("the profile has no metric")
	case name == "", strings.EqualFold(name, "time") && s.Metrics[s.Default].Unit == "s":
		return s.Default, nil
	}
	return 0, fmt.Errorf("there is no metric %q; there are %s", name, strings.Join(names, ", "))
}

// A Selection is a slice of one metric. A nil list stands for all; others are in rising order.
type Selection struct {
	Metric    int
	Nodes     []Node
	Locations []int32 // indexes of the shape's
}

// A Block is values of one context at some locations, in no order.
type Block struct {
	Node        Node
	Locations   []int32
	Self, Total []float64 // without and with the context's descendants
}

// A Source is a profile, in memory or not. It is safe for concurrent use.
type Source interface {
	// Shape returns what the values refer to. The caller must not change it.
	Shape() *Shape

	// Sum returns each node's own value of a metric, added over some locations,
	// or over all if they are nil. The caller owns the result.
	Sum(metric int, locations []int32) ([]float64, error)

	// Scan passes the selected values to visit, one block at a time and in no order.
	// A block is valid during the call, and must not be changed. Absent values are
	// zero. A context can come in several blocks, and the values of a location that
	// comes twice add up. Totals include descendants that are not selected.
	Scan(s Selection, visit func(*Block) error) error
}
