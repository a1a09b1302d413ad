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

// read returns the series of one family after those of another.
func (c *Collector) read() []series {
	families := c.feed.Read(context.Background())
	var last []*shape
	if kept := c.shapes.Load(); kept != nil {
		last = *kept
	}
	shapes, size := shapesOf(families, last), 0
	c.shapes.Store(&shapes)
	for _, s := range shapes {
		size += len(s.series)
	}
	all := make([]series, 0, size)
	for i, s := range shapes {
		for j := range s.series {
			p := &families[i].Points[j]
			all = append(all, series{s, &s.series[j], p.Value.Float(), p.Histogram})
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
