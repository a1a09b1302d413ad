// Package tabular writes a profile's values as the rows of a table, for spreadsheets and data frames.
package tabular

import (
	"io"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/internal/table"
)

// WriteCSV writes the columns path, location, metric, self, total, unit and host, for some metrics
// or for all if none is given. The empty path is the whole program. No name becomes a formula.
func WriteCSV(w io.Writer, s profile.Source, metrics ...int) error {
	return write(w, table.CSV, s, metrics)
}

// WriteJSON writes the rows of [WriteCSV] as an array of objects.
func WriteJSON(w io.Writer, s profile.Source, metrics ...int) error {
	return write(w, table.JSON, s, metrics)
}

func write(w io.Writer, format table.Format, s profile.Source, metrics []int) error {
	const rowsAtOnce = 256
	var columns []table.Column
	for _, name := range []string{"path", "location", "metric", "self", "total", "unit", "host"} {
		columns = append(columns, table.Column{Name: name})
	}
	out, shape := table.NewWriter(w, format, columns...), s.Shape()
	var names, locations []string
	for _, f := range shape.Tree.Frames() {
		names = append(names, f.Name)
	}
	for _, l := range shape.Locations {
		locations = append(locations, l.String())
	}
	var text []byte
	for _, metric := range shape.OrAll(metrics) {
		m := shape.Metrics[metric]
		err := s.Scan(profile.Selection{Metric: metric}, func(b *profile.Block) error {
			text = shape.Tree.AppendPath(text[:0], b.Node, names)
			path := string(text)
			for i, l := range b.Locations {
				out.Add(path, locations[l], m.Name, b.Self[i], b.Total[i], m.Unit, shape.Locations[l].Host)
				if out.Len()%rowsAtOnce == 0 {
					if err := out.Flush(); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return out.Close()
}
