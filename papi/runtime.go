package papi

import (
	"fmt"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/registry"
)

// runtimeComponent supplies the metrics of package runtime/metrics.
type runtimeComponent struct{}

func init() { Register(runtimeComponent{}) }

func (runtimeComponent) Name() string { return "go" }

func (runtimeComponent) Events() []Event {
	var events []Event
	for _, d := range metrics.All() {
		events = append(events, describeMetric(d))
	}
	return events
}

func describeMetric(d metrics.Description) Event {
	e := Event{Name: "go:::" + d.Name, Kind: Instant, Help: d.Description}
	switch {
	case d.Kind == metrics.KindFloat64Histogram:
		e.Kind = Distribution
	case d.Cumulative:
		e.Kind = Cumulative
	}
	switch {
	case strings.HasSuffix(d.Name, "seconds"):
		e.Unit = "s"
	case strings.HasSuffix(d.Name, ":bytes"):
		e.Unit = "By"
	}
	return e
}

// metricLags reports whether the runtime brings a metric up to date only when it
// refills a cache of small objects, or at a collection.
func metricLags(name string) bool {
	return slices.ContainsFunc([]string{"/gc/heap/allocs", "/gc/heap/frees", "/gc/heap/tiny/", "/gc/heap/objects", "/cpu/classes/"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (runtimeComponent) Open(scope Scope, names []Name) (Meter, error) {
	m := new(runtimeMeter)
	for _, name := range names {
		all := metrics.All()
		i := slices.IndexFunc(all, func(d metrics.Description) bool { return d.Name == name.Event })
		if i < 0 {
			return nil, &EventError{Event: name.String(), Err: ErrUnknownEvent}
		}
		term := runtimeTerm{name: name, stat: name.statistic(), kind: describeMetric(all[i]).Kind}
		if metricLags(name.Event) {
			term.marks = Approximate
		}
		if err := term.check(scope); err != nil {
			return nil, err
		}
		m.terms = append(m.terms, term)
		m.now = append(m.now, metrics.Sample{Name: name.Event})
	}
	m.base = slices.Clone(m.now)
	return m, nil
}

type runtimeTerm struct {
	name  Name
	stat  registry.Statistic
	kind  Kind
	marks Mark
}

func (t *runtimeTerm) check(scope Scope) error {
	err := &EventError{Event: t.name.String(), Err: ErrBadName}
	switch {
	case scope != Process:
		err.Err, err.Reason, err.Remedy = ErrScope, "the runtime counts only for its whole process", "use papi.Process"
	case len(t.name.Labels) > 0:
		err.Reason = "it has no labels"
	case t.kind != Distribution && t.stat.Kind != registry.NoStatistic:
		err.Reason, err.Remedy = "it is one number and has no statistics", "leave out the suffix"
	case t.kind == Distribution && (t.stat.Kind == registry.NoStatistic || t.stat.Kind == registry.StatSum):
		err.Reason, err.Remedy = "it is a histogram with no sum", "end its name in :CNT, :MED or a percentile such as :P99"
	default:
		return nil
	}
	return err
}

type runtimeMeter struct {
	terms     []runtimeTerm
	mu        sync.Mutex
	now, base []metrics.Sample
}

func (m *runtimeMeter) Start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	metrics.Read(m.now) // the first reading allocates, which the interval should not count
	metrics.Read(m.base)
	return nil
}

func (m *runtimeMeter) Read(values []Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read(values)
}

func (m *runtimeMeter) Reset(values []Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.read(values)
	m.now, m.base = m.base, m.now
}

func (m *runtimeMeter) Stop(values []Value) { m.Read(values) }

func (m *runtimeMeter) Close() error { return nil }

func (m *runtimeMeter) read(values []Value) {
	metrics.Read(m.now)
	for i := range m.terms {
		values[i] = m.terms[i].since(m.now[i].Value, m.base[i].Value).WithMarks(m.terms[i].marks)
	}
}

// since takes a base of the bad kind for the start of the process.
func (t *runtimeTerm) since(now, base metrics.Value) Value {
	subtract := t.kind != Instant && base.Kind() == now.Kind()
	switch now.Kind() {
	case metrics.KindUint64:
		n := now.Uint64()
		if subtract {
			n -= base.Uint64()
		}
		return IntValue(int64(n), t.kind) // GOGC=off is -1 in these bits
	case metrics.KindFloat64:
		x := now.Float64()
		if subtract {
			x -= base.Float64()
		}
		return FloatValue(x, t.kind)
	case metrics.KindFloat64Histogram:
		counts := slices.Clone(now.Float64Histogram().Counts)
		for i := 0; subtract && i < len(counts); i++ {
			counts[i] -= base.Float64Histogram().Counts[i]
		}
		return t.statistic(counts, now.Float64Histogram().Buckets)
	default:
		return invalidEvent(t.name, fmt.Errorf("%w: the runtime reports it in an unknown form", ErrUnsupported))
	}
}

func (t *runtimeTerm) statistic(counts []uint64, bounds []float64) Value {
	var total uint64
	for _, n := range counts {
		total += n
	}
	if t.stat.Kind != registry.StatQuantile {
		return IntValue(int64(total), Cumulative)
	}
	if total == 0 {
		return invalidEvent(t.name, registry.ErrEmpty)
	}
	bucket := 0
	for rank := hist.Rank(t.stat.Quantile, total); rank >= counts[bucket]; bucket++ {
		rank -= counts[bucket]
	}
	switch low, high := bounds[bucket], bounds[bucket+1]; {
	case math.IsInf(low, 0):
		return FloatValue(high, Distribution).WithMarks(OutOfRange)
	case math.IsInf(high, 0):
		return FloatValue(low, Distribution).WithMarks(OutOfRange)
	default:
		return FloatValue((low+high)/2, Distribution).WithMarks(Approximate)
	}
}
