package sdeprom

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A series is a [prometheus.Metric]. The constant ones of client_golang cannot
// have native and classic buckets together, nor labels that only some series have.
type series struct {
	*family
	point *papi.Point
}

type family struct {
	desc   *prometheus.Desc
	id     feed.ID
	labels map[string]*string
}

func newSeries(f *feed.Family) []series {
	if len(f.Points) == 0 {
		return nil
	}
	// The help has the event's own name, which the metric's may not show.
	help := f.Help
	if f.Event != "" {
		help = strings.TrimSpace(help + " (" + feed.Text(f.Event) + ")")
	}
	shared := &family{prometheus.NewDesc(f.Exported, help, nil, nil), f.ID, labelNames(f.Labels)}
	all := make([]series, len(f.Points))
	for i := range all {
		all[i] = series{shared, &f.Points[i]}
	}
	return all
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	out.Label = s.labelPairs()
	switch s.id.Kind {
	case papi.Distribution:
		out.Histogram = histogram(s.point.Histogram, s.id.Unit)
		out.Histogram.CreatedTimestamp = timestamppb.New(s.point.Start)
	case papi.Cumulative:
		out.Counter = &dto.Counter{Value: new(s.point.Value.Float()), CreatedTimestamp: timestamppb.New(s.point.Start)}
	default:
		out.Gauge = &dto.Gauge{Value: new(s.point.Value.Float())}
	}
	return nil
}

func (s *series) labelPairs() []*dto.LabelPair {
	labels := s.point.Labels
	pairs, pointers := make([]dto.LabelPair, len(labels)), make([]*dto.LabelPair, len(labels))
	for i := range labels {
		pairs[i].Name, pairs[i].Value = s.labels[labels[i].Name], &labels[i].Value
		pointers[i] = &pairs[i]
	}
	slices.SortFunc(pointers, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return pointers
}
