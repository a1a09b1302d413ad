package wire

import (
	"math"
	"time"

	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/papi"
)

// An Event is a [papi.Event].
type Event struct {
	Name       Text
	Kind       papi.Kind
	Unit, Help Text   `json:",omitempty"`
	Labels     []Text `json:",omitempty"`
	Writable   bool   `json:",omitempty"`
	Err        *Error `json:",omitempty"`
}

// EncodeEvent prepares an event for sending.
func EncodeEvent(e papi.Event) Event {
	return Event{Text(e.Name), e.Kind, Text(e.Unit), Text(e.Help), Texts(e.Labels), e.Writable, EncodeError(e.Err)}
}

// Decode undoes [EncodeEvent].
func (e Event) Decode() papi.Event {
	return papi.Event{
		Name: string(e.Name), Kind: e.Kind, Unit: string(e.Unit), Help: string(e.Help),
		Labels: Strings(e.Labels), Writable: e.Writable, Err: e.Err.Decode(),
	}
}

// A Value is a [papi.Value] without its event and scope.
type Value struct {
	Form      form      `json:",omitempty"`
	Bits      uint64    `json:",omitempty"`
	Kind      papi.Kind `json:",omitempty"`
	Marks     papi.Mark `json:",omitempty"`
	Uncovered float64   `json:",omitempty"`
	Err       *Error    `json:",omitempty"`
}

// A form says what a value's bits are.
type form uint8

const (
	invalidForm form = iota
	intForm
	floatForm
)

// EncodeValue prepares a value for sending.
func EncodeValue(v papi.Value) Value {
	if err := v.Err(); err != nil {
		return Value{Err: EncodeError(err)}
	}
	encoded := Value{Kind: v.Kind(), Marks: v.Marks(), Uncovered: 1 - v.Coverage()}
	if n, whole := v.Int(); whole && (n != 0 || !math.Signbit(v.Float())) {
		encoded.Form, encoded.Bits = intForm, uint64(n)
	} else {
		encoded.Form, encoded.Bits = floatForm, math.Float64bits(v.Float())
	}
	return encoded
}

// Decode undoes [EncodeValue].
func (v Value) Decode() papi.Value {
	var decoded papi.Value
	switch v.Form {
	case intForm:
		decoded = papi.IntValue(int64(v.Bits), v.Kind)
	case floatForm:
		decoded = papi.FloatValue(math.Float64frombits(v.Bits), v.Kind)
	default:
		return papi.InvalidValue(v.Err.Decode())
	}
	return decoded.WithMarks(v.Marks).WithCoverage(1 - v.Uncovered)
}

// A Metric is a [papi.Metric], or some of its points.
type Metric struct {
	Event  Event
	Points []point
}

type point struct {
	Labels    [][2]Text
	Start     int64 // in Unix nanoseconds
	Value     Value
	Histogram *histogram
}

type histogram struct {
	Count, NotFinite, Fractional, ZeroCount uint64
	Sum, Min, Max, ZeroThreshold            float
	Scale                                   int
	Positive, Negative                      buckets
}

// buckets are two flat lists, which are far quicker to send than a list of pairs.
type buckets struct {
	Indexes []int32
	Counts  []uint64
}

// EncodeMetric prepares some points of an event for sending.
func EncodeMetric(e papi.Event, points []papi.Point) Metric {
	return Metric{EncodeEvent(e), Each(points, encodePoint)}
}

// Decode undoes [EncodeMetric], and gives the values their scope.
func (m Metric) Decode(scope papi.Scope) papi.Metric {
	decoded := papi.Metric{Event: m.Event.Decode(), Points: Each(m.Points, point.decode)}
	for i := range decoded.Points {
		bridge.Stamp(&decoded.Points[i].Value, decoded.Name, scope)
	}
	return decoded
}

func encodePoint(p papi.Point) point {
	encoded := point{
		Labels: Each(p.Labels, func(l papi.Label) [2]Text { return [2]Text{Text(l.Name), Text(l.Value)} }),
		Value:  EncodeValue(p.Value),
	}
	if !p.Start.IsZero() {
		encoded.Start = p.Start.UnixNano()
	}
	if h := p.Histogram; h != nil {
		encoded.Histogram = &histogram{
			h.Count, h.NotFinite, h.Fractional, h.ZeroCount,
			encodeFloat(h.Sum), encodeFloat(h.Min), encodeFloat(h.Max), encodeFloat(h.ZeroThreshold),
			h.Scale, encodeBuckets(h.Positive), encodeBuckets(h.Negative),
		}
	}
	return encoded
}

func (p point) decode() papi.Point {
	decoded := papi.Point{
		Labels: Each(p.Labels, func(l [2]Text) papi.Label { return papi.Label{Name: string(l[0]), Value: string(l[1])} }),
		Value:  p.Value.Decode(),
	}
	if p.Start != 0 {
		decoded.Start = time.Unix(0, p.Start)
	}
	if h := p.Histogram; h != nil {
		decoded.Histogram = &papi.Histogram{
			Count: h.Count, NotFinite: h.NotFinite, Fractional: h.Fractional, ZeroCount: h.ZeroCount,
			Sum: h.Sum.decode(), Min: h.Min.decode(), Max: h.Max.decode(), ZeroThreshold: h.ZeroThreshold.decode(),
			Scale: h.Scale, Positive: h.Positive.decode(), Negative: h.Negative.decode(),
		}
	}
	return decoded
}

func encodeBuckets(all []papi.Bucket) buckets {
	return buckets{Each(all, func(b papi.Bucket) int32 { return b.Index }), Each(all, func(b papi.Bucket) uint64 { return b.Count })}
}

func (b buckets) decode() (all []papi.Bucket) {
	for i := range min(len(b.Indexes), len(b.Counts)) {
		all = append(all, papi.Bucket{Index: b.Indexes[i], Count: b.Counts[i]})
	}
	return all
}
