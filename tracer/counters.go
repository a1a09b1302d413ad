package tracer

import (
	"errors"
	"fmt"
	"time"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
	"github.com/sdekit/sdekit/papi"
)

// Counters adds a track for each event, read for the whole process at an interval.
// Events are named as [papi.NewEventSet] takes them.
func Counters(interval time.Duration, events ...string) Option {
	return func(s *settings) error {
		if interval <= 0 {
			return fmt.Errorf("cannot read counters every %v", interval)
		}
		s.sources = append(s.sources, func(t *Tracer) (source, error) {
			c, err := t.startCounters(events, false)
			if err != nil {
				return nil, err
			}
			return c.poll(interval), nil
		})
		return nil
	}
}

// CountersAtRegions adds a track for each event, read for the whole process just
// after each traced region begins and just before it ends. A library may hold
// its locks then, so events that have callbacks are refused: use [Counters] for those.
func CountersAtRegions(events ...string) Option {
	return func(s *settings) error {
		if s.atRegions == nil {
			s.sources = append(s.sources, func(t *Tracer) (_ source, err error) {
				if t.boundaries, err = t.startCounters(s.atRegions, true); err != nil {
					return nil, err
				}
				return t.boundaries.set.Close, nil
			})
		}
		s.atRegions = append(append([]string{}, s.atRegions...), events...)
		return nil
	}
}

type counters struct {
	tracer  *Tracer
	set     *papi.EventSet
	metrics []uint64
}

func (t *Tracer) startCounters(events []string, atRegions bool) (*counters, error) {
	set, err := papi.NewEventSet(papi.Process, events...)
	if err != nil {
		return nil, err
	}
	var values []papi.Value
	if atRegions {
		err = registry.KeepFromCallbacks(set)
	}
	if err == nil {
		err = set.Start()
	}
	if err == nil {
		values, err = set.Read(nil)
	}
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	c := &counters{tracer: t, set: set}
	for _, v := range values {
		c.metrics = append(c.metrics, t.catalog.metric(describe(v.Event(), v.Kind())))
	}
	return c, nil
}

func describe(event string, kind papi.Kind) tracefile.Metric {
	d := tracefile.Metric{Name: event, Cumulative: kind == papi.Cumulative}
	if listed := papi.Events(event); len(listed) == 1 {
		d.Unit = listed[0].Unit
	}
	return d
}

func valueFields(v papi.Value) (flags, value uint64) {
	if v.Err() != nil {
		return tracefile.ValueInvalid, 0
	}
	if !v.Exact() {
		flags = tracefile.ValueInexact
	}
	if n, whole := v.Int(); whole {
		return flags, tracefile.Signed(n)
	}
	return flags | tracefile.ValueIsFloat, tracefile.Float(v.Float())
}

// poll records the values now, at each interval, and when it is stopped.
func (c *counters) poll(interval time.Duration) source {
	stop, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer joinOwn()()
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		var values []papi.Value
		for more := true; ; {
			values, _ = c.set.Read(values[:0]) // it fails only once the set is closed
			now := rt.Ticks()
			for i, v := range values {
				flags, value := valueFields(v)
				c.tracer.addForProcess(tracefile.Value, now, c.metrics[i], flags, value)
			}
			if !more {
				return
			}
			select {
			case <-ticker.C:
			case <-stop:
				more = false
			}
		}
	}()
	return func() error {
		close(stop)
		<-done
		return c.set.Close()
	}
}

// recordOn records the values as events of the calling goroutine.
func (c *counters) recordOn(l *lane, time int64) {
	c.read(l)
	for i, v := range l.values {
		flags, value := valueFields(v)
		c.tracer.recordOn(l, tracefile.Value.Head(), time, c.metrics[i], flags, value)
	}
}

// read keeps the regions of a component from causing more readings.
func (c *counters) read(l *lane) {
	l.muted = true
	defer func() { l.muted = false }()
	l.values, _ = c.set.Read(l.values[:0])
}
