package sampler

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/sdekit/sdekit/internal/calltree"
	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/internal/symbols"
	"github.com/sdekit/sdekit/papi"
)

// A streamSource is an event whose stacks someone else takes, such as the kernel.
type streamSource struct {
	name      string
	unit      string
	scale     float64 // from a weight to the unit
	unsampled string  // the name of the node for what no sample stands for
	foreign   bool    // it samples other processes, so its tree holds places, not addresses
	hardware  bool    // it may have to take turns for a counter
	notes     []string
	observe   func(Sample)
	tree      *calltree.Tree

	stream stacks.Stream // nil once stopped
	missed stacks.Missed

	mu    sync.Mutex // guards the rest, which the stream's calls use
	space symbols.Space
	pcs   []uint64
	stack []uintptr
}

func newStreamSource(name papi.Name, unit string, scale float64, settings *settings) *streamSource {
	return &streamSource{
		name: typeName(name), unit: unit, scale: scale, unsampled: nodeUnsampled,
		observe: settings.observe, tree: calltree.New(settings.maxNodes),
	}
}

func startPerf(name papi.Name, r request, settings *settings) (source, error) {
	event, err := perf.Resolve(name.Event)
	if err != nil {
		return nil, cmp.Or(checkCountable(settings.scope, name), err)
	}
	s := newStreamSource(name, event.Unit, cmp.Or(event.Scale, 1), settings)
	s.hardware = event.Hardware()
	target := perf.Process
	if pid, isPID := settings.scope.PID(); isPID && pid <= 0 {
		return nil, checkCountable(settings.scope, name)
	} else if isPID && pid != os.Getpid() {
		target, s.foreign = perf.PID(pid), true
	} else if settings.scope == papi.Children {
		target, s.foreign = perf.Children, true
	}
	cadence := perf.Cadence{Period: r.n}
	if r.byRate {
		cadence = perf.Cadence{Rate: r.n}
	}
	isOwnCPUTime := event.IsClock() && event.Mode == perf.AllModes && !s.foreign
	if event, err = probe(event); err == nil {
		s.stream, err = perf.Sample(target, event, cadence, s)
	}
	if isOwnCPUTime && (errors.Is(err, perf.ErrUnsupported) || errors.Is(err, perf.ErrNotPermitted)) {
		return s, s.fallBack(name, perfError(name, err))
	}
	if event.IsClock() && event.Mode == perf.UserMode {
		s.unsampled = nodeUnsampledKernel
	} else if event.UserOnly() {
		s.notes = append(s.notes, "counted in user mode only")
	}
	return s, perfError(name, err)
}

// probe is replaced by tests.
var probe = perf.Event.Probe

// perfError puts an error, which may be nil, in papi's terms.
func perfError(name papi.Name, err error) error {
	if e, ok := errors.AsType[*perf.Error](err); ok {
		return refuse(name, e.Err, e.Reason, e.Remedy)
	}
	return err
}

func startComponent(name papi.Name, r request, settings *settings) (source, error) {
	component := stacks.Lookup(name.Component)
	switch {
	case component == nil:
		return nil, cmp.Or(checkCountable(papi.Process, name), errNoCaller(name, "a pull event"))
	case r.n != 1 || len(name.Labels) > 0 || name.Statistic != "":
		return nil, refuse(name, papi.ErrUnsupported, "it is sampled whole, at each occurrence", "give it a period of 1, and no label or statistic")
	}
	s := newStreamSource(name, "s", 1e-9, settings)
	var err error
	s.stream, err = component.OpenStacks(name.Event, s)
	return s, err
}

func (s *streamSource) Sample(sample *stacks.Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pcs, truncated := append(s.pcs[:0], sample.PCs...), sample.Truncated
	if len(pcs) > 0 {
		pcs[0]++ // like the return addresses, it now follows its instruction
	}
	if caller := s.space.SkippedCaller(sample); caller != 0 {
		pcs = slices.Insert(pcs, 1, caller)
	}
	for i := 0; i < len(pcs); i++ {
		if s.foreign {
			if pcs[i] = s.space.Locate(sample.Process, pcs[i]-1); pcs[i] != 0 {
				continue
			}
		}
		// Code that keeps other things in the frame pointer leads a walk astray.
		if pcs[i] < firstRealPC {
			pcs, truncated = pcs[:i], true
		}
	}
	if s.observe != nil {
		s.tell(sample, pcs, truncated)
	}
	if sample.InKernel {
		pcs = slices.Insert(pcs, 0, pcKernel)
	} else if len(pcs) == 0 {
		pcs = append(pcs, pcUnknown)
	}
	if truncated {
		pcs = append(pcs, pcTruncated)
	}
	sum, _ := s.tree.Sum(pcs, &calltree.Context{Process: sample.Process, Thread: sample.Thread})
	sum.Add(rt.Amount{Int: sample.Weight})
	s.pcs = pcs
}

func (s *streamSource) tell(sample *stacks.Sample, pcs []uint64, truncated bool) {
	s.stack = s.stack[:0]
	for _, pc := range pcs {
		s.stack = append(s.stack, uintptr(pc))
	}
	s.observe(Sample{
		Event: s.name, Time: sample.Time, Thread: sample.Thread,
		Weight: float64(sample.Weight) * s.scale, Stack: s.stack, Truncated: truncated,
	})
}

func (s *streamSource) Map(pid int, m stacks.Mapping) { s.withSpace(func() { s.space.Map(pid, m) }) }
func (s *streamSource) Exec(pid int)                  { s.withSpace(func() { s.space.Exec(pid) }) }
func (s *streamSource) Fork(parent, pid int)          { s.withSpace(func() { s.space.Fork(parent, pid) }) }
func (s *streamSource) Exit(pid int)                  { s.withSpace(func() { s.space.Exit(pid) }) }

func (s *streamSource) withSpace(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

func (s *streamSource) report(b *builder) {
	if s.stream != nil {
		s.missed = s.stream.Flush()
	}
	if s.missed.Uncounted == 1 {
		b.note("not sampled: %s: it never had a turn on a hardware counter", s.name)
		return
	}
	unit, scale := pprofUnit(s.unit, nil, false)
	scale *= s.scale * s.missed.Scale()
	b.addType(s.name, unit)
	if s.missed.Uncounted > 0 {
		b.note("%s: scaled up from the %.3g%% of the time that it had a hardware counter", s.name, 100*(1-s.missed.Uncounted))
	}
	if s.missed.Excess > 0.01 {
		b.note("%s: the kernel's periods added up to more than it counted, and are scaled down by %.0f%%", s.name, 100*s.missed.Excess)
	}
	for _, note := range s.notes {
		b.note("%s: %s", s.name, note)
	}
	locations := b.ownLocations(false)
	if s.foreign {
		b.process = 0
		locations = b.foreignLocations(func(place symbols.Place) (file *symbols.File, offset uint64) {
			s.withSpace(func() { file, offset = s.space.Resolve(place) })
			return file, offset
		})
	}
	b.addPaths(s.tree.Paths(nil), scale, locations)
	b.addNode(nodeLost, float64(s.missed.Lost)*scale)
	b.addNode(s.unsampled, float64(s.missed.Unsampled)*scale)
	if s.missed.Lost > 0 {
		b.note("%s: samples were lost to a full buffer; their weight is in %s", s.name, nodeLost)
	}
}

func init() {
	stacks.MissedBy = func(sampler any) map[string]stacks.Missed { return sampler.(*Sampler).missed() }
}

func (s *Sampler) missed() map[string]stacks.Missed {
	s.mu.Lock()
	defer s.mu.Unlock()
	missed := map[string]stacks.Missed{}
	for _, source := range s.sources {
		if source, ok := source.(*streamSource); ok {
			if source.hardware && source.stream != nil {
				source.missed = source.stream.Flush()
			}
			missed[source.name] = source.missed
		}
	}
	return missed
}

func (s *streamSource) stop() (err error) {
	s.missed = s.stream.Close()
	if fallback, ok := s.stream.(*runtimeProfile); ok {
		err = fallback.err
	}
	s.stream = nil
	if !s.foreign {
		s.space.Close()
	}
	return err
}
