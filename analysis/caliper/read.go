// Package caliper reads Caliper's split JSON, the format "json-split" or "hatchet", as a profile.
package caliper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"

	"github.com/sdekit/sdekit/analysis/internal/runinfo"
	"github.com/sdekit/sdekit/analysis/profile"
)

const (
	maxSize    = 1 << 30
	maxColumns = 1 << 12
	bom        = "\ufeff"
)

var beginning = regexp.MustCompile(`(?s)^` + bom + `?\s*\{.*"(data|columns|column_metadata|nodes)"\s*:\s*\[`)

// Recognize reports whether a file that begins with these bytes looks like Caliper's.
func Recognize(head []byte) bool { return beginning.Match(head) }

// A table has a row for each record. Its cells are numbers, or indexes of nodes.
type table struct {
	rows    [][]cell
	columns []string
	about   []struct {
		IsValue bool   `json:"is_value"`
		Unit    string `json:"attribute.unit"`
	}
	nodes []struct {
		Label  string
		Parent *int
	}
}

// A cell is NaN unless it is a number.
type cell float64

func (c *cell) UnmarshalJSON(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("the number %.40s is too large", text)
	} else if err != nil {
		x = math.NaN()
	}
	*c = cell(x)
	return nil
}

func (c cell) missing() bool { return math.IsNaN(float64(c)) }

// below reports whether c is an index of n things.
func (c cell) below(n int) bool { return c >= 0 && c < cell(n) && c == cell(int(c)) }

// Read reads a profile. The file's globals become its metadata.
func Read(r io.Reader) (*profile.Profile, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, err
	} else if len(text) > maxSize {
		return nil, errors.New("it is over the limit of 1 GiB")
	}
	b := profile.NewBuilder()
	t, err := parse(bytes.TrimPrefix(text, []byte(bom)), b.Metadata)
	if err != nil {
		return nil, fmt.Errorf("bad Caliper JSON: %w", err)
	}
	nodes, err := t.contexts(b.Tree)
	if err != nil {
		return nil, err
	}
	locations, err := t.locations(b)
	if err != nil {
		return nil, err
	}
	t.addMetrics(b, nodes, locations)
	if len(b.Metrics) == 0 {
		return nil, errors.New("none of its columns is an exclusive value that adds up, such as sum#time.duration")
	}
	runinfo.Count(&b.Shape)
	return b.Profile(), nil
}

func parse(text []byte, globals map[string]string) (*table, error) {
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(text, &parts); err != nil {
		return nil, err
	}
	t := new(table)
	for i, into := range []any{&t.columns, &t.about, &t.nodes, &t.rows} {
		key := [...]string{"columns", "column_metadata", "nodes", "data"}[i]
		if parts[key] == nil {
			return nil, fmt.Errorf("it has no %q", key)
		} else if err := json.Unmarshal(parts[key], into); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		delete(parts, key)
	}
	for key, raw := range parts {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		globals[key] = value
	}
	if len(t.columns) > maxColumns || len(t.about) != len(t.columns) {
		return nil, fmt.Errorf("it names %d columns and describes %d; the limit is %d", len(t.columns), len(t.about), maxColumns)
	}
	for i, row := range t.rows {
		if len(row) != len(t.columns) {
			return nil, fmt.Errorf("row %d has %d cells for %d columns", i, len(row), len(t.columns))
		}
		for j, c := range row {
			if !t.about[j].IsValue && !c.missing() && !c.below(len(t.nodes)) {
				return nil, fmt.Errorf("row %d refers to node %v of %d", i, c, len(t.nodes))
			}
		}
	}
	for i, n := range t.nodes {
		if n.Parent != nil && (*n.Parent < 0 || *n.Parent >= i) {
			return nil, fmt.Errorf("node %d has the parent %d, which does not come before it", i, *n.Parent)
		}
	}
	return t, nil
}
