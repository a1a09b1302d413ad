package sdeprom

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A shape is all of a family but its values. It never changes, and serves one
// scrape after another for as long as it fits.
type shape struct {
	id                   feed.ID
	name, help, fullHelp string
	heading              string // in the text format
	metricType           dto.MetricType
	desc                 *prometheus.Desc
	series               []seriesShape
}

type seriesShape struct {
	labels  []papi.Label
	start   time.Time
	pairs   []*dto.LabelPair
	text    string // of the pairs
	created *timestamppb.Timestamp
}

var metricTypes = map[papi.Kind]dto.MetricType{
	papi.Cumulative: dto.MetricType_COUNTER, papi.Instant: dto.MetricType_GAUGE, papi.Distribution: dto.MetricType_HISTOGRAM,
}

func newShape(f *feed.Family) *shape {
	s := &shape{id: f.ID, name: f.Exported, help: f.Help, fullHelp: f.Help, metricType: metricTypes[f.Kind]}
	if f.Event != "" { // the metric's name may not show the event's
		s.fullHelp = strings.TrimSpace(f.Help + " (" + feed.Text(f.Event) + ")")
	}
	s.desc, s.heading = prometheus.NewDesc(s.name, s.fullHelp, nil, nil), headingText(s)
	names := labelNames(f.Labels, f.Points)
	for _, p := range f.Points {
		pairs := make([]*dto.LabelPair, len(p.Labels))
		for i, label := range p.Labels {
			pairs[i] = &dto.LabelPair{Name: names[label.Name], Value: new(label.Value)}
		}
		slices.SortFunc(pairs, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
		s.series = append(s.series, seriesShape{slices.Clone(p.Labels), p.Start, pairs, labelsText(pairs), timestamppb.New(p.Start)})
	}
	return s
}

func (s *shape) fits(f *feed.Family) bool {
	if s.id != f.ID || s.name != f.Exported || s.help != f.Help || len(s.series) != len(f.Points) {
		return false
	}
	for i := range s.series {
		if !s.series[i].start.Equal(f.Points[i].Start) || !slices.Equal(s.series[i].labels, f.Points[i].Labels) {
			return false
		}
	}
	return true
}

// shapesOf reuses the shapes of the last scrape that still fit.
func shapesOf(families []feed.Family, last []*shape) []*shape {
	shapes := make([]*shape, len(families))
	var moved map[string]*shape
	for i := range families {
		f := &families[i]
		if i < len(last) && last[i].name == f.Exported {
			shapes[i] = last[i]
		} else {
			if moved == nil {
				moved = byName(last)
			}
			shapes[i] = moved[f.Exported]
		}
		if shapes[i] == nil || !shapes[i].fits(f) {
			shapes[i] = newShape(f)
		}
	}
	return shapes
}

func byName(shapes []*shape) map[string]*shape {
	named := make(map[string]*shape, len(shapes))
	for _, s := range shapes {
		named[s.name] = s
	}
	return named
}
