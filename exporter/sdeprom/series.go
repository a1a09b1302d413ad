package sdeprom

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/sdekit/sdekit/papi"
)

// A series is a [prometheus.Metric]. The constant ones of client_golang cannot
// have native and classic buckets together, nor labels that only some series have.
type series struct {
	shape     *shape
	own       *seriesShape
	value     float64
	histogram *papi.Histogram
}

// A family has a point for each series of its shape.
type family struct {
	*shape
	points []papi.Point
}

func (f family) at(i int) series {
	return series{f.shape, &f.series[i], f.points[i].Value.Float(), f.points[i].Histogram}
}

// read returns the families that have any series.
func (c *Collector) read() []family {
	families := c.feed.Read(context.Background())
	var last []*shape
	if kept := c.shapes.Load(); kept != nil {
		last = *kept
	}
	shapes := shapesOf(families, last)
	c.shapes.Store(&shapes)
	all := make([]family, 0, len(shapes))
	for i, s := range shapes {
		if len(s.series) > 0 {
			all = append(all, family{s, families[i].Points})
		}
	}
	return all
}

func (s *series) Desc() *prometheus.Desc { return s.shape.desc }

func (s *series) Write(out *dto.Metric) error {
	s.write(out)
	return nil
}

func (s *series) write(out *dto.Metric) {
	out.Label = s.own.pairs
	switch s.shape.id.Kind {
	case papi.Distribution:
		out.Histogram = histogram(s.histogram, s.shape.id.Unit)
		out.Histogram.CreatedTimestamp = s.own.created
	case papi.Cumulative:
		out.Counter = &dto.Counter{Value: &s.value, CreatedTimestamp: s.own.created}
	default:
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
}
