package region

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// An Observer hears of regions on the goroutine that runs them. It must not
// keep a Visit, and may be called for a little while after it has left.
type Observer interface {
	Enter(v *Visit)
	// Leave ends a visit that the observer saw begin. Visits nest properly.
	Leave(v *Visit)
	// Unseen says that the observer missed part of the path's visits, or of what enclosed them.
	Unseen(p *Path)
	// Send reports a message from inside a path, which may be nil.
	Send(from *Path, flow *Region, id uint64, bytes int)
	Misuse()
}

// A Visit is one stay in a region. Times are in [rt.Ticks].
type Visit struct {
	Path         *Path
	Region       *Region // nil if this only attaches the goroutine to Path
	Start, End   int64
	Inner        int64  // spent in regions inside it, on this goroutine
	Key          uint64 // a barrier's round, or the id that a flow received
	Parties      int32  // of a barrier
	Received     bool   // a flow's wait ended with a message
	Folded       bool   // its path is its parent's, which is an Other path
	Lost         bool   // it was ended on another goroutine, so End means nothing
	id           uint64
	seenBy       uint64 // an audience's key; a pointer would keep its observers alive
	stampedBelow uint64 // the stack's stamped, before this visit
}

// An audience is the observers at one time. Those of one unbroken stretch of
// observation share a session and its paths.
type audience struct {
	observers []Observer
	joined    []uint64 // for each observer, the key of its first audience
	session   uint64   // in the top bits, as it is in the ids of visits
	paths     *tree
	key       uint64 // unlike any other audience's
	soloist   Soloist
	solo      Solo // zero unless the soloist is alone
}

const sessionShift = 40

var (
	present   atomic.Pointer[audience] // nil while nobody observes
	changing  sync.Mutex
	members   []*Observer
	sessions  uint64
	audiences uint64
)

// Observers is how many there are. It is accessed atomically.
var Observers uint32

// Observed reports whether regions are being followed.
func Observed() bool { return atomic.LoadUint32(&Observers) != 0 }

// Observe has regions followed until the returned function is called. The
// observer may be nil, for one who only asks for [Current].
func Observe(o Observer) (leave func()) {
	rt.StartClock()
	changeMembers(func() { members = append(members, &o) })
	return func() {
		changeMembers(func() { members = slices.DeleteFunc(members, func(m *Observer) bool { return m == &o }) })
	}
}

func changeMembers(change func()) {
	changing.Lock()
	defer changing.Unlock()
	change()
	atomic.StoreUint32(&Observers, uint32(len(members)))
	if len(members) == 0 {
		present.Store(nil)
		return
	}
	audiences++
	next := &audience{key: audiences}
	if old := present.Load(); old != nil {
		next.session, next.paths = old.session, old.paths
	} else {
		sessions = sessions%(1<<(64-sessionShift)-1) + 1 // never 0, the session of an unseen span
		next.session, next.paths = sessions<<sessionShift, new(tree)
	}
	for _, m := range members {
		if *m != nil {
			next.joined = append(next.joined, present.Load().joinedAt(*m, next.key))
			next.observers = append(next.observers, *m)
		}
	}
	if len(next.observers) == 1 && rt.Fast() {
		if soloist, ok := next.observers[0].(Soloist); ok {
			next.soloist, next.solo = soloist, soloist.Solo()
		}
	}
	present.Store(next)
}

// joinedAt returns when o joined a, which may be nil, or else now.
func (a *audience) joinedAt(o Observer, now uint64) uint64 {
	if a != nil {
		if i := slices.Index(a.observers, o); i >= 0 {
			return a.joined[i]
		}
	}
	return now
}

func (a *audience) misuse(r *Region, cause registry.Cause) {
	name := Name{Region: "(attachment)"}
	if r != nil {
		name = r.Name()
	}
	registry.Misuse(name.Library, name.Region, cause)
	if a != nil {
		for _, o := range a.observers {
			o.Misuse()
		}
	}
}

func (a *audience) unseen(p *Path) {
	for _, o := range a.observers {
		o.Unseen(p)
	}
}
