package sampler

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sdekit/sdekit/internal/calltree"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/papi"
)

// maxDepth is how many of a path's innermost calls are kept for a library's event.
const maxDepth = 1024

// A pushSource samples a library's event inside its updates.
type pushSource struct {
	name       papi.Name
	period     uint64
	sumsValues bool // a recorder's weight is the value, not 1
	observe    func(Sample)
	view       *registry.View
	leave      func()
	spec       *registry.Spec // as of stop
	tree       *calltree.Tree

	seed  uint64
	count rt.Cell // what the periods divide, on each P
	cache rt.PathCache
}

func startPush(name papi.Name, r request, settings *settings) (source, error) {
	if name.Statistic != "" && name.Statistic != "CNT" && name.Statistic != "SUM" {
		return nil, refuse(name, papi.ErrBadName, "that statistic does not add up over call paths", "use :CNT or :SUM")
	}
	var selector registry.Labels
	for _, label := range name.Labels {
		selector = append(selector, registry.Label(label))
	}
	s := &pushSource{
		name: name, period: uint64(r.n), sumsValues: name.Statistic == "SUM", observe: settings.observe,
		view: registry.Open(name.Library, name.Event, selector), tree: calltree.New(settings.maxNodes), seed: rand.Uint64(),
	}
	if err := s.check(); err != nil {
		s.view.Close()
		return nil, err
	}
	s.leave = region.Observe(nil)
	s.view.Listen(s.listener())
	return s, nil
}

func (s *pushSource) check() error {
	spec, err := s.view.Check()
	switch {
	case err != nil && s.name.Optional:
		return nil
	case err != nil:
		return checkCountable(papi.Process, s.name)
	case !s.view.Pushed():
		return errNoCaller(s.name, "a "+spec.Form.String())
	case s.name.Statistic != "":
		return checkCountable(papi.Process, s.name)
	}
	return nil
}

func errNoCaller(name papi.Name, what string) error {
	return refuse(name, papi.ErrUnsupported, "it is "+what+", which is read when asked for and so has no caller",
		"use a push counter (Library.Counter), a recorder, or a sum of push counters")
}

// listener returns what runs inside each update. It is not inlined because
// nothing would then be inlined in the function that it returns.
//
//go:noinline
func (s *pushSource) listener() func(registry.Update) {
	return func(u registry.Update) {
		amount := rt.Amount{Int: u.Int}
		if u.Form != registry.FormCounter || s.period != 1 {
			if amount = s.weigh(u); amount == (rt.Amount{}) {
				return
			}
		}
		path := region.Current()
		if depth := rt.AddToPath(&s.cache, unsafe.Pointer(u.Source), unsafe.Pointer(path), amount.Int, amount.Float); depth != 0 {
			s.addSlowly(depth, u, path, amount)
		}
	}
}

// weigh returns what an update adds to its path: nothing unless it is sampled.
func (s *pushSource) weigh(u registry.Update) rt.Amount {
	switch {
	case u.Form == registry.FormCounter:
		return rt.Amount{Int: int64(s.thin(uint64(u.Int)))}
	case math.IsNaN(u.Float) || math.IsInf(u.Float, 0):
		return rt.Amount{} // a recorder leaves these out too
	case u.Form == registry.FormRecorder && !s.sumsValues:
		return rt.Amount{Int: int64(s.thin(1))}
	default:
		return rt.Amount{Float: u.Float * float64(s.thin(1))}
	}
}

// thin counts n more occurrences, and returns the weight of those that are sampled.
func (s *pushSource) thin(n uint64) uint64 {
	if s.period == 1 {
		return n
	}
	before := s.count.Advance(n)
	return (s.samplesBelow(before+n) - s.samplesBelow(before)) * s.period
}

// samplesBelow counts the sampled occurrences among the first n. Each period has
// one, at a place that a hash picks, so that no loop keeps step with it.
func (s *pushSource) samplesBelow(n uint64) uint64 {
	periods, rest := n/s.period, n%s.period
	hash := (periods + s.seed) * 0x9E3779B97F4A7C15
	hash = (hash ^ hash>>32) * 0xD6E8FEB86659FD93
	hash = (hash ^ hash>>32) * 0xD6E8FEB86659FD93
	if place, _ := bits.Mul64(hash, s.period); place < rest {
		periods++
	}
	return periods
}

// A scratch is kept off the stack, where it would grow every goroutine that updates an event.
type scratch struct {
	frames  [maxDepth + 1]rt.Frame
	callers [maxDepth + 1]uintptr
	pcs     [maxDepth + 1]uint64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *pushSource) addSlowly(depth rt.Depth, u registry.Update, path *region.Path, amount rt.Amount) {
	if amount == (rt.Amount{}) {
		return
	}
	room := scratches.Get().(*scratch)
	defer scratches.Put(room)
	frames, stack, truncated := room.capture(depth, u.Form)
	pcs := room.pcs[:0]
	for _, pc := range stack {
		pcs = append(pcs, uint64(pc))
	}
	if truncated {
		pcs = append(pcs, pcTruncated)
	}
	sum, fits := s.tree.Sum(pcs, &calltree.Context{Labels: u.Source.Labels(), Region: path})
	sum.Add(amount)
	if s.observe != nil {
		s.observe(Sample{
			Event: typeName(s.name), Time: stacks.Now(), Thread: stacks.Thread(), Goroutine: rt.GoroutineID(),
			Weight: float64(amount.Int) + amount.Float, Stack: stack[countOwnCalls(stack):], Truncated: truncated,
		})
	} else if fits {
		s.cache.Remember(depth, unsafe.Pointer(u.Source), unsafe.Pointer(path), frames, sum)
	}
}

// A boundary is where the frames between the listener and the update end.
type boundary struct {
	frames int
	lastPC uintptr
}

// boundaries has the latest of each form, which spares looking up names.
var boundaries [registry.FormRecorder + 1]atomic.Pointer[boundary]

func countOwnFrames(stack []uintptr, form registry.Form) int {
	if b := boundaries[form].Load(); b != nil && b.frames < len(stack) && stack[b.frames-1] == b.lastPC {
		return b.frames
	}
	n := countOwnCalls(stack)
	if n > 0 {
		boundaries[form].Store(&boundary{n, stack[n-1]})
	}
	return n
}

// capture returns the stack above depth, and its frames if they could be walked.
func (room *scratch) capture(depth rt.Depth, form registry.Form) (frames []rt.Frame, stack []uintptr, truncated bool) {
	frames, walked := rt.Walk(depth, room.frames[:])
	if !walked {
		const callersCaptureAndAddSlowly = 3
		n := runtime.Callers(callersCaptureAndAddSlowly, room.callers[:])
		return nil, room.callers[:min(n, maxDepth)], n > maxDepth
	}
	truncated, frames = len(frames) > maxDepth, frames[:min(len(frames), maxDepth)]
	stack = room.callers[:len(frames)]
	for i, frame := range frames {
		stack[i] = frame.PC
	}
	own := countOwnFrames(stack, form)
	return frames[own:], stack[own:], truncated
}

func (s *pushSource) report(b *builder) {
	spec := s.spec
	if s.view != nil {
		spec = s.currentSpec()
	}
	var paths []calltree.Path
	s.cache.Read(func(held map[*rt.PathSum]rt.Amount) { paths = s.tree.Paths(held) })
	name, unit, scale := typeName(s.name), "count", 1.0
	switch {
	case spec == nil:
		b.note("%s: no library declared it as a push event", name)
	case spec.Form != registry.FormRecorder || s.sumsValues:
		// The unit goes by the form, so that a process without updates agrees with the others.
		unit, scale = pprofUnit(spec.Unit, paths, spec.Form == registry.FormFloatCounter || spec.Form == registry.FormRecorder)
	}
	b.addType(name, unit)
	if s.period > 1 {
		b.note("%s: one sample in %d, weighted", name, s.period)
	}
	b.addPaths(paths, scale, b.ownLocations(true))
}

func (s *pushSource) currentSpec() *registry.Spec {
	if !s.view.Pushed() {
		return nil
	}
	return s.view.Spec()
}

func (s *pushSource) stop() error {
	s.spec = s.currentSpec()
	s.view.Close()
	s.view = nil
	s.leave()
	return nil
}
