package sdeotel

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

// A SpanCount is counting events for a span.
type SpanCount struct {
	span trace.Span
	set  *papi.EventSet
}

// Count counts events in [papi.Goroutine] scope until End, which must come
// before the span's own:
//
//	defer span.End()
//	defer sdeotel.Count(span, "sde:::cache::misses").End()
//
// It does nothing for a span that is not recording. If the events cannot be
// counted, the span's attribute sdekit.error says why.
func Count(span trace.Span, events ...string) SpanCount {
	if !span.IsRecording() {
		return SpanCount{}
	}
	var optional []string // looking for an unknown name's nearest would slow every request
	for _, list := range events {
		for _, event := range papi.SplitList(list) {
			optional = append(optional, feed.Optional(event))
		}
	}
	set, err := papi.NewEventSet(papi.Goroutine, optional...)
	if err == nil {
		if err = set.Start(); err == nil {
			return SpanCount{span, set}
		}
		set.Close()
	}
	span.SetAttributes(errorAttribute("sdekit", err))
	return SpanCount{}
}

// End sets an attribute for each event, named as its metric. One with no value
// gets NAME.error instead, and an inexact one NAME.marks as well.
func (c SpanCount) End() {
	if c.set == nil {
		return
	}
	defer c.set.Close()
	values, _ := c.set.Stop() // it fails only at a second End, with no values
	for _, v := range values {
		name := feed.Text(feed.Join(feed.Split(v.Event())))
		if err := v.Err(); err != nil {
			c.span.SetAttributes(errorAttribute(name, err))
		} else if n, whole := v.Int(); whole {
			c.span.SetAttributes(attribute.Int64(name, n))
		} else {
			c.span.SetAttributes(attribute.Float64(name, v.Float()))
		}
		if v.Marks() != 0 {
			c.span.SetAttributes(attribute.String(name+".marks", v.Marks().String()))
		}
	}
}

func errorAttribute(name string, err error) attribute.KeyValue {
	return attribute.String(name+".error", feed.Text(err.Error()))
}
