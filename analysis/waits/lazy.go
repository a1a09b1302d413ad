package waits

import (
	"errors"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/traceprofile"
)

// Lazy returns a trace's profile with [Metrics], for the price of one without them:
// the trace is opened again, and analysed, when the first of them is read. A trace in which
// nothing is sent and no locations meet does not get them.
func Lazy(open func() (trace.Reader, error)) (profile.Source, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	plain, err := traceprofile.Read(r)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(r.Definitions().Regions, func(r trace.Region) bool { return mayWait(r.Role) }) {
		return plain, nil
	}
	l := &lazy{plain: plain, shape: *plain.Shape()}
	l.shape.Metrics = slices.Clip(l.shape.Metrics)
	for _, m := range Metrics() {
		if !slices.Contains(l.shape.Metrics, m) {
			l.shape.Metrics = append(l.shape.Metrics, m)
		}
	}
	l.analysed = sync.OnceValues(func() (*profile.Profile, error) { return l.analyse(open) })
	return l, nil
}

type lazy struct {
	shape    profile.Shape
	plain    *profile.Profile
	analysed func() (*profile.Profile, error)
}

func (l *lazy) analyse(open func() (trace.Reader, error)) (*profile.Profile, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	result, err := Analyze(r, nil)
	if err != nil {
		return nil, err
	}
	if s := result.Profile.Shape(); s.Tree.Len() != l.shape.Tree.Len() || !slices.Equal(s.Locations, l.shape.Locations) || !slices.Equal(s.Metrics, l.shape.Metrics) {
		return nil, errors.New("the trace changed while it was being read")
	}
	return result.Profile, nil
}

func (l *lazy) with(metric int) (*profile.Profile, error) {
	if metric < len(l.plain.Shape().Metrics) {
		return l.plain, nil
	}
	return l.analysed()
}

func (l *lazy) Shape() *profile.Shape { return &l.shape }

func (l *lazy) Sum(metric int, locations []int32) ([]float64, error) {
	p, err := l.with(metric)
	if err != nil {
		return nil, err
	}
	return p.Sum(metric, locations)
}

func (l *lazy) Scan(s profile.Selection, visit func(*profile.Block) error) error {
	p, err := l.with(s.Metric)
	if err != nil {
		return err
	}
	return p.Scan(s, visit)
}
