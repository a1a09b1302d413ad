package serve

import (
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/internal/glob"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

const (
	pointsPerMessage = 256
	followPeriod     = time.Millisecond
)

func splitLists(lists []wire.Text) ([]string, error) {
	names := papi.SplitList(strings.Join(wire.Strings(lists), "\n"))
	if len(names) > wire.MaxEvents {
		return nil, fmt.Errorf("a request may name %d events or patterns at most", wire.MaxEvents)
	}
	return names, nil
}

func queryOf(call *Call) (patterns []string, follow bool, err error) {
	var query wire.Query
	if err := call.Args(&query); err != nil {
		return nil, false, err
	}
	patterns, err = splitLists(query.Patterns)
	return patterns, query.Follow, err
}

func listEvents(ctx context.Context, call *Call) error {
	patterns, follow, err := queryOf(call)
	if err != nil {
		return err
	}
	list := listing{call: call, patterns: patterns, seen: map[string]bool{}}
	if follow {
		defer registry.WatchCloses(list.noteClosing)()
	}
	if err := list.sendNews(); err != nil || !follow {
		return err
	}
	if err := call.Send(wire.Event{}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { defer cancel(); _ = call.Receive(ctx, new(any)) }() // any outcome ends it
	for {
		last, began := ctx.Err() != nil, time.Now()
		if err := list.sendNews(); err != nil || last {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(max(followPeriod, 10*time.Since(began))):
		}
	}
}

// A listing sends each description once.
type listing struct {
	call     *Call
	patterns []string

	mu   sync.Mutex // never held while sending, since a library's Close waits for it
	seen map[string]bool
	news []papi.Event
}

func (l *listing) note(events []papi.Event, refusals []registry.Refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range append(events, wire.Each(refusals, refusedEvent)...) {
		if key := fmt.Sprint(e.Name, e.Labels, e.Writable, e.Err); !l.seen[key] && matches(l.patterns, e.Name) {
			l.seen[key], l.news = true, append(l.news, e)
		}
	}
}

func (l *listing) noteClosing(events []registry.Description, refusals []registry.Refusal) {
	l.note(wire.Each(events, func(d registry.Description) papi.Event { return bridge.Describe(d).(papi.Event) }), refusals)
}

// sendNews leaves out the kernel's events, which listing would try one by one in the host.
func (l *listing) sendNews() error {
	l.note(papi.Events("sde:::*", "go:::*"), registry.Refusals())
	l.mu.Lock()
	news := l.news
	l.news = nil
	l.mu.Unlock()
	for _, e := range news {
		if err := l.call.Send(wire.EncodeEvent(e)); err != nil {
			return err
		}
	}
	return nil
}

func refusedEvent(r registry.Refusal) papi.Event {
	name := papi.Name{Component: "sde", Library: r.Library, Event: r.Event}.String()
	return papi.Event{Name: name, Err: &papi.EventError{Event: name, Err: fmt.Errorf("its declaration was refused: %w", r.Err)}}
}

func matches(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		return glob.Match(pattern, name) || glob.Match(pattern, strings.ReplaceAll(name, `"`, "")) || wholeEvent(pattern) == name
	})
}

// wholeEvent returns the canonical name without its suffixes.
func wholeEvent(text string) string {
	name, err := papi.ParseName(text)
	if err != nil {
		return text
	}
	return papi.Name{Component: name.Component, Library: name.Library, Event: name.Event}.String()
}

func snapshot(ctx context.Context, call *Call) error {
	patterns, _, err := queryOf(call)
	if err != nil {
		return err
	}
	metrics, err := papi.Snapshot(ctx, patterns...)
	if err != nil {
		return err
	}
	stream := gob.NewEncoder(call) // far quicker than JSON for many series
	var batch []wire.Metric
	size := 0
	for _, m := range metrics {
		for first := 0; first == 0 || first < len(m.Points); first += pointsPerMessage {
			points := m.Points[first:min(first+pointsPerMessage, len(m.Points))]
			batch = append(batch, wire.EncodeMetric(m.Event, points))
			if size += 1 + len(points); size >= pointsPerMessage {
				if err := stream.Encode(batch); err != nil {
					return err
				}
				batch, size = batch[:0], 0
			}
		}
	}
	return stream.Encode(batch)
}

func write(_ context.Context, call *Call) error {
	var args wire.Assignment
	if err := call.Args(&args); err != nil {
		return err
	}
	name, err := ownName(string(args.Event))
	if err != nil {
		return err
	}
	set, err := papi.NewEventSet(papi.Process, name.String())
	if err != nil {
		return err
	}
	defer set.Close()
	bridge.BoundWaits(set)
	return set.Write(name.String(), args.Value)
}

// ownName refuses the kernel's events, which a client counts from outside.
func ownName(text string) (papi.Name, error) {
	name, err := papi.ParseName(text)
	if err == nil && name.Component != "sde" && name.Component != "go" {
		err = &papi.EventError{Event: text, Err: papi.ErrUnsupported, Reason: "the agent serves only sde and go events"}
	}
	return name, err
}
