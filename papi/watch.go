package papi

import (
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/hist"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A RegionWatch totals time and events for each path of nested regions.
//
// It tells 10,000 paths apart, 128 deep at most. Regions past either limit are
// totalled in a child of their parent that is named (other).
type RegionWatch struct {
	columns []column
	terms   []Name
	heard   []heardTerm  // push events, counted in each update
	read    *regionReads // the other terms, read as regions begin and end; nil if none

	totals [region.MaxPathID + 1]atomic.Pointer[pathTotals]
	misuse atomic.Int64
	leave  func()

	stop  sync.Once
	final atomic.Pointer[RegionReport]
}

type heardTerm struct {
	term int
	view *registry.View
}

// pathTotals holds times in ticks.
type pathTotals struct {
	durations hist.Recorder
	entered   rt.Cell
	inner     rt.Cell
	sent      rt.Cell
	sentBytes rt.Cell
	partial   atomic.Bool
	path      *region.Path
	heard     []heardTotal // in the path itself, not in those inside it
	read      readTotals
}

type heardTotal struct {
	whole, float rt.Cell
	values       hist.Recorder
}

// A RegionOption changes how regions are watched.
type RegionOption func(*regionSettings)

type regionSettings struct{ scope Scope }

// RegionScope says whose events count towards a region. With the default,
// [Goroutine], concurrent regions each get their own. [Process] takes any
// event, and gives a region all that the process did while it was open.
// [Thread] locks a goroutine to its thread while it is in any library's region,
// which is fatal if it calls or yields to an [iter.Pull] iterator made outside.
func RegionScope(scope Scope) RegionOption {
	return func(s *regionSettings) { s.scope = scope }
}

// WatchRegions starts to total the regions of all libraries, with the given
// events, which may be none. Regions that are open already are not seen.
func WatchRegions(events []string, options ...RegionOption) (*RegionWatch, error) {
	settings := regionSettings{scope: Goroutine}
	for _, option := range options {
		option(&settings)
	}
	columns, terms, err := parseColumns(settings.scope, events)
	if err != nil {
		return nil, err
	}
	w := &RegionWatch{columns: columns, terms: terms}
	if err := w.open(settings.scope); err != nil {
		w.closeViews()
		return nil, err
	}
	for i, h := range w.heard {
		h.view.Listen(func(u registry.Update) { w.hear(i, u) })
	}
	w.leave = region.Observe((*watchObserver)(w))
	return w, nil
}

func (w *RegionWatch) open(scope Scope) (err error) {
	var others []int
	for i, name := range w.terms {
		if name.Component != "sde" || scope != Goroutine {
			others = append(others, i)
			continue
		}
		view := registry.Open(name.Library, name.Event, name.selector())
		w.heard = append(w.heard, heardTerm{i, view})
		if err := checkView(view, name, scope); err != nil {
			return withSuggestion(forRegions(err))
		}
		if view.Spec() != nil && !view.Pushed() && !name.Optional {
			return errNotAdditive(name)
		}
	}
	if len(others) > 0 {
		w.read, err = newRegionReads(scope, w.terms, others)
	}
	return err
}

func (w *RegionWatch) closeViews() {
	for _, h := range w.heard {
		h.view.Close()
	}
}

// Stop ends the watch and returns its report, as Report will from then on.
func (w *RegionWatch) Stop() *RegionReport {
	w.stop.Do(func() {
		w.final.Store(w.report())
		w.closeViews()
		w.read.stop(w.leave)
	})
	return w.final.Load()
}

// Report returns the totals so far.
func (w *RegionWatch) Report() *RegionReport {
	if final := w.final.Load(); final != nil {
		return final
	}
	return w.report()
}

func (w *RegionWatch) totalsOf(p *region.Path) *pathTotals {
	if t := w.totals[p.ID].Load(); t != nil {
		return t
	}
	return w.addTotals(p)
}

func (w *RegionWatch) addTotals(p *region.Path) *pathTotals {
	if p.Parent != nil && w.totals[p.Parent.ID].Load() == nil {
		w.addTotals(p.Parent).partial.Store(true) // it was open before the watch began
	}
	t := &pathTotals{path: p, heard: make([]heardTotal, len(w.heard))}
	t.durations.Standalone()
	for _, cell := range []*rt.Cell{&t.entered, &t.inner, &t.sent, &t.sentBytes} {
		cell.Standalone()
	}
	for i := range t.heard {
		t.heard[i].whole.Standalone()
		t.heard[i].float.Standalone()
		t.heard[i].values.Standalone()
	}
	w.totals[p.ID].CompareAndSwap(nil, t)
	return w.totals[p.ID].Load()
}

func (w *RegionWatch) hear(term int, u registry.Update) {
	path := region.Current()
	if path == nil {
		return
	}
	t := w.totals[path.ID].Load()
	if t == nil || t.path != path {
		return // the region began before the watch
	}
	switch total := &t.heard[term]; u.Form {
	case registry.FormCounter:
		rt.Add(&total.whole, u.Int)
	case registry.FormFloatCounter:
		rt.AddFloat(&total.float, u.Float)
	default:
		rt.Append(&total.values.Buffers, u.Float)
	}
}

// watchObserver keeps the methods of [region.Observer] out of the public type.
type watchObserver RegionWatch

func (o *watchObserver) Enter(v *region.Visit) {
	if w := (*RegionWatch)(o); !v.Folded {
		rt.Add(&w.totalsOf(v.Path).entered, 1)
		if w.read != nil {
			w.read.enter()
		}
	}
}

func (o *watchObserver) Leave(v *region.Visit) {
	if v.Folded {
		return
	}
	t := (*RegionWatch)(o).totalsOf(v.Path)
	if o.read != nil {
		o.read.leave(&t.read, !v.Lost)
	}
	if !v.Lost {
		rt.Append(&t.durations.Buffers, float64(v.End-v.Start))
		if v.Inner > 0 {
			rt.Add(&t.inner, v.Inner)
		}
	}
}

func (o *watchObserver) Unseen(p *region.Path) { (*RegionWatch)(o).totalsOf(p).partial.Store(true) }

func (o *watchObserver) Send(from *region.Path, _ *region.Region, _ uint64, bytes int) {
	if from != nil {
		t := (*RegionWatch)(o).totalsOf(from)
		rt.Add(&t.sent, 1)
		rt.Add(&t.sentBytes, int64(max(bytes, 0)))
	}
}

func (o *watchObserver) Misuse() { o.misuse.Add(1) }
