package papi

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Scene is what the program was doing at an overflow; see [WithScene]. It
// knows of the regions that began after the set started. Times are in seconds.
type Scene struct {
	Time float64 `json:"time"` // since Start
	// Values are the set's. Reading them may run callbacks, which an increment
	// must not, so the set's goroutine reads them ValuesLag later.
	Values    []Value `json:"values"`
	ValuesLag float64 `json:"values_lag"`
	// Census counts the goroutines in each path of regions, most first.
	Census []Crowd `json:"census"`
	// Goroutines are up to 256 of those that have been in a region, by ID.
	Goroutines []Activity `json:"goroutines"`
	// Unfollowed goroutines were in regions, but past the limit of 16,384.
	Unfollowed int `json:"unfollowed,omitempty"`
}

// A Place is a path of nested regions. Scenes share its slice, so do not change it.
type Place struct {
	Regions []string `json:"regions"` // outermost first, as LIBRARY::REGION
	Wait    bool     `json:"wait"`    // the innermost is a wait, a flow's or a barrier
}

// A Crowd is the goroutines in one place.
type Crowd struct {
	Place
	Goroutines int `json:"goroutines"`
}

// A Stay is the time from entering a place's innermost region.
type Stay struct {
	Place
	Seconds float64 `json:"seconds"`
}

// An Activity is what one goroutine was doing.
type Activity struct {
	ID     uint64 `json:"id"`
	Name   string `json:"name,omitempty"` // from sde.NameGoroutine
	Stay          // so far; zero if it was in no region
	Recent []Stay `json:"recent"` // the last four that ended, latest first
}

const (
	// An event's captures take one part in captureShare of the time, after a burst.
	captureShare = 20
	captureBurst = 10 * time.Millisecond
	// maxWaitingBytes bounds the captures that handlers have not had yet.
	maxWaitingBytes = 16 << 20
	// A polled scene stands for what was counted in the sceneReach before it.
	sceneReach          = 5 * time.Millisecond
	longestScenePeriod  = time.Millisecond
	shortestSweepPeriod = 10 * time.Millisecond
)

// A camera captures the scenes of one run of a set.
type camera struct {
	board   *region.Board
	leave   func()
	started int64        // in ticks, as the other times are
	tick    float64      // in seconds
	waiting atomic.Int64 // bytes

	// These belong to the set's goroutine.
	nextSweep int64
	places    map[*region.Path]Place
	values    []Value
	valuesAt  int64
}

// A shot is a scene as captured, with the slow work still to do.
type shot struct {
	at int64
	region.Survey
}

func newCamera() *camera {
	c := &camera{board: region.NewBoard(), places: map[*region.Path]Place{}}
	rt.StartClock()
	c.tick = rt.SecondsPerTick()
	c.started = rt.Ticks()
	c.nextSweep, c.valuesAt = c.started, c.started-1
	return c
}

func (c *camera) ticks(d time.Duration) int64 { return int64(d.Seconds() / c.tick) }

func (c *camera) seconds(ticks int64) float64 { return float64(ticks) * c.tick }

// shoot returns nil if captures are over their share of time or memory. The
// source's own capture, which may be nil, counts towards the time.
func (c *camera) shoot(a *alarm, source func()) *shot {
	began, paidAt := rt.Ticks(), a.paidAt.Load()
	burst := captureShare * c.ticks(captureBurst)
	if paidAt-began > burst || c.waiting.Load() > maxWaitingBytes {
		return nil
	}
	s := &shot{began, c.board.Survey()}
	if source != nil {
		source()
	}
	c.waiting.Add(int64(s.Bytes()))
	a.paidAt.CompareAndSwap(paidAt, max(paidAt, began))
	// A capture that was descheduled is not charged for all its time away.
	a.paidAt.Add(min(captureShare*(rt.Ticks()-began), burst/2))
	return s
}

// discard gives back the memory of a shot, which may be nil.
func (c *camera) discard(s *shot) {
	if s != nil {
		c.waiting.Add(-int64(s.Bytes()))
	}
}

func (c *camera) develop(s *shot, set *EventSet) *Scene {
	defer c.discard(s)
	if c.valuesAt < s.at {
		c.values, _ = set.Read(nil) // a set that has been closed has none
		c.valuesAt = rt.Ticks()
	}
	if began := rt.Ticks(); began >= c.nextSweep {
		c.board.Sweep()
		c.nextSweep = began + max(captureShare*(rt.Ticks()-began), c.ticks(shortestSweepPeriod))
	}
	scene := &Scene{
		Time: c.seconds(s.at - c.started), Unfollowed: s.Unfollowed,
		Values: slices.Clone(c.values), ValuesLag: c.seconds(max(0, c.valuesAt-s.at)),
	}
	census, listed := s.Result()
	for path, n := range census {
		scene.Census = append(scene.Census, Crowd{c.place(path), n})
	}
	slices.SortFunc(scene.Census, func(a, b Crowd) int {
		return cmp.Or(b.Goroutines-a.Goroutines, slices.Compare(a.Regions, b.Regions))
	})
	scene.Goroutines = make([]Activity, len(listed))
	recent := make([]Stay, 0, region.MaxRecent*len(listed))
	for i, g := range listed {
		first := len(recent)
		for _, stay := range g.Recent {
			if stay.Path != nil {
				recent = append(recent, c.stay(stay))
			}
		}
		scene.Goroutines[i] = Activity{g.ID, g.Name, c.stay(g.Stay), slices.Clip(recent[first:])}
	}
	slices.SortFunc(scene.Goroutines, func(a, b Activity) int { return cmp.Compare(a.ID, b.ID) })
	return scene
}

func (c *camera) stay(s region.Stay) Stay { return Stay{c.place(s.Path), c.seconds(s.Ticks)} }

func (c *camera) place(path *region.Path) Place {
	place, known := c.places[path]
	if !known && path != nil {
		place = Place{slices.Clip(path.Names()), path.Name().Kind != region.Work}
		c.places[path] = place
	}
	return place
}
