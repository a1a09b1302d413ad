// Package recording takes a profile and a trace for a client of the agent.
package recording

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sdekit/sdekit/agent/internal/pace"
	"github.com/sdekit/sdekit/agent/internal/serve"
	"github.com/sdekit/sdekit/agent/internal/sources"
	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/tracer"
)

const (
	// maxRecordings leaves the program two of the four tracers that can run.
	maxRecordings = 2
	// maxWait is how long the program waits for a client that has fallen behind the trace.
	maxWait    = 50 * time.Millisecond
	trackEvery = 10 * time.Millisecond
	pieceBytes = 1 << 20
)

var turns = make(chan struct{}, maxRecordings)

// A session is one client's recording.
type session struct {
	call    *serve.Call
	awaited sources.Awaited
	sampler *sampler.Sampler // nil if no event can be sampled
	tracer  *tracer.Tracer   // nil if not asked for
}

// Serve is the handler of a [wire.Recording].
func Serve(ctx context.Context, call *serve.Call) error {
	var request wire.Recording
	if err := call.Args(&request); err != nil {
		return err
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	default:
		return fmt.Errorf("the agent is busy: it takes %d recordings at a time", maxRecordings)
	}
	s := &session{call: call}
	defer s.stop()
	if err := s.start(request); err != nil {
		return err
	}
	if err := call.Send(wire.Progress{Started: true, Samples: s.sampler != nil}); err != nil {
		return err
	}
	if request.Duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.Duration)
		defer cancel()
	}
	ended := make(chan struct{})
	var refreshing sync.WaitGroup
	refreshing.Go(func() {
		pace.Repeat(ended, func() { _ = s.sendProfile(nil) }) // a failure ends ctx
	})
	_ = call.Receive(ctx, new(struct{})) // whatever comes, it is the end
	close(ended)
	faults := append(s.awaited.Faults(), s.stop()...)
	refreshing.Wait()
	return s.sendProfile(faults)
}

func (s *session) start(request wire.Recording) error {
	items := papi.SplitList(string(request.Events))
	err := eventlist.CheckRecording(items)
	if err != nil {
		return err
	}
	check := sources.Sampleable
	if request.Trace {
		check = traceable
	}
	var sampled, timed, tracked []string
	for _, item := range items {
		if request.Await {
			item, err = s.awaited.Admit(item, check)
		} else {
			err = check(item)
		}
		switch {
		case err != nil:
			return err
		case !request.Trace || !makesTrack(item):
			sampled, timed = append(sampled, item), append(timed, item)
		case sources.Sampleable(item) == nil:
			sampled, tracked = append(sampled, item), append(tracked, item)
		default:
			tracked = append(tracked, item)
		}
	}
	if request.Trace {
		if err := s.startTracer(timed, tracked); err != nil {
			return err
		}
	}
	if sampled != nil {
		s.sampler, err = sources.Sample(sampled)
	}
	return err
}

// makesTrack reports whether a trace shows an item's value over time, and not its samples.
func makesTrack(item string) bool {
	_, cadence := eventlist.CutCadence(item)
	return cadence == "" && !eventlist.IsPerf(item) && sources.Countable(item) == nil
}

func traceable(item string) error {
	if makesTrack(item) {
		return nil
	}
	return sources.Sampleable(item)
}

func (s *session) startTracer(timed, tracked []string) (err error) {
	options := []tracer.Option{tracer.MaxWait(maxWait)}
	if timed != nil {
		sampling, err := sampler.ParseSources(strings.Join(timed, ","))
		if err != nil {
			return err
		}
		options = append(options, tracer.Samples(sampling...))
	}
	if tracked != nil {
		options = append(options, tracer.Counters(trackEvery, tracked...))
	}
	s.tracer, err = tracer.Start(s.call, options...)
	return err
}

// stop may be called again. The sampler goes first, because the tracer waits for the client.
func (s *session) stop() (faults []error) {
	if s.sampler != nil {
		faults = append(faults, s.sampler.Stop())
	}
	if s.tracer != nil {
		faults = append(faults, s.tracer.Stop())
	}
	return faults
}

func (s *session) sendProfile(faults []error) error {
	var data bytes.Buffer
	var notes []string
	if s.sampler != nil {
		p := s.sampler.Profile()
		if err := p.Write(&data); err != nil {
			return err
		}
		notes = p.Comments
	}
	if err := errors.Join(faults...); err != nil {
		notes = append(notes, err.Error())
	}
	for piece := range slices.Chunk(data.Bytes(), pieceBytes) {
		if err := s.call.Send(wire.Progress{Piece: piece}); err != nil {
			return err
		}
	}
	return s.call.Send(wire.Progress{Whole: true, Notes: wire.Texts(notes)})
}
