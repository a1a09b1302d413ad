package caliper

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

var (
	rankColumns   = []string{"mpi.rank", "rank"}
	threadColumns = []string{"omp.thread.id", "pthread.id"}

	notAdditive = regexp.MustCompile(`(^|#)(min|max|avg|variance|any|ratio|percent_total)#|inclusive|\(inc\)`)
	perSecond   = map[string]float64{"sec": 1, "s": 1, "msec": 1e3, "usec": 1e6, "nsec": 1e9}
)

func (t *table) addMetrics(b *profile.Builder, nodes []profile.Node, locations []int32) {
	var leftOut []string
	for column, name := range t.columns {
		if !t.about[column].IsValue || slices.Contains(rankColumns, name) || slices.Contains(threadColumns, name) {
			continue
		}
		if notAdditive.MatchString(name) || !slices.ContainsFunc(t.rows, func(row []cell) bool { return !row[column].missing() }) {
			leftOut = append(leftOut, name)
			continue
		}
		m, perUnit := t.metric(column, &b.Notes)
		if slices.Contains(b.Metrics, m) {
			m.Name = name
		}
		if slices.Contains(b.Metrics, m) { // or the two columns would add up
			m.Name = fmt.Sprintf("%s (column %d)", name, column+1)
		}
		metric, outside := b.AddMetric(m), 0.0
		if m.Unit == "s" && b.Metrics[b.Default].Unit != "s" {
			b.Default = metric
		}
		for i, row := range t.rows {
			switch x := float64(row[column]) / perUnit; {
			case row[column].missing():
			case nodes[i] == profile.Root:
				outside += x
			default:
				b.Add(metric, nodes[i], locations[i], x)
			}
		}
		if outside != 0 {
			b.Notes = append(b.Notes, fmt.Sprintf("%s outside every region is left out: %.6g%s", m.Name, outside, strings.TrimRight(" "+m.Unit, " ")))
		}
	}
	if leftOut != nil {
		b.Metadata["left out"] = strings.Join(leftOut, ", ")
	}
}

// metric also says how many of a column's units make one of ours.
func (t *table) metric(column int, notes *[]string) (m profile.Metric, perUnit float64) {
	m.Name, perUnit = t.columns[column], perSecond[t.about[column].Unit]
	for strings.HasPrefix(m.Name, "sum#") {
		m.Name = m.Name[len("sum#"):]
	}
	switch m.Name {
	case "time.duration.ns":
		m.Name, perUnit = "time", cmp.Or(perUnit, 1e9)
	case "time.duration", "time":
		m.Name = "time"
		fraction := func(row []cell) bool { return math.Mod(float64(row[column]), 1) > 0 }
		if perUnit == 0 && slices.ContainsFunc(t.rows, fraction) {
			perUnit = 1
		} else if perUnit == 0 {
			perUnit, *notes = 1e6, append(*notes, "the file gives no unit of time; its whole numbers are taken as microseconds")
		}
	}
	if perUnit == 0 {
		return m, 1
	}
	m.Unit = "s"
	return m, perUnit
}
