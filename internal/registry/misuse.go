package registry

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Cause is a kind of misuse, and the value of the label of that name.
type Cause string

const (
	BadAmount       Cause = "bad-amount"
	BadKey          Cause = "bad-key"
	BadLabels       Cause = "bad-labels"
	OverLimit       Cause = "over-limit"
	CallbackPanic   Cause = "callback-panic"
	CallbackOverdue Cause = "callback-overdue"
	SkippedEnd      Cause = "skipped-end"
	RepeatedEnd     Cause = "repeated-end"
	ForeignEnd      Cause = "foreign-end"
)

const maxMisuseSeries = 1000

type misuseKey struct {
	library, event string
	cause          Cause
}

var misuse struct {
	once    sync.Once
	library *Library
	family  Source
	counts  sync.Map // misuseKey to *atomic.Int64
	series  atomic.Int32
}

func declareMisuse() {
	misuse.once.Do(func() {
		misuse.library = NewLibrary("sdekit", nil)
		misuse.library.Declare(Declaration{
			Spec:   Spec{Name: "misuse", Form: FormPull, Cumulative: true},
			Help:   "Calls that were ignored or mended, limits reached, and callbacks that failed.",
			Labels: Labels{{Name: "cause"}, {Name: "event"}, {Name: "library"}},
		}, &misuse.family)
	})
}

// Misuse counts one in sde:::sdekit::misuse.
func Misuse(library, event string, cause Cause) {
	key := misuseKey{library, event, cause}
	count, found := misuse.counts.Load(key)
	if !found {
		count = misuseCount(key)
	}
	count.(*atomic.Int64).Add(1)
}

func misuseCount(key misuseKey) any {
	labels := Labels{{"cause", string(key.cause)}, {"event", key.event}, {"library", key.library}}
	if misuse.series.Load() >= maxMisuseSeries {
		key, labels = misuseKey{cause: key.cause}, Labels{labels[0], OverflowLabel}
	}
	count, found := misuse.counts.LoadOrStore(key, new(atomic.Int64))
	if !found {
		misuse.series.Add(1)
		declareMisuse()
		s, _ := NewVariable(unsafe.Pointer(count.(*atomic.Int64)), Scalar{size: 8, atomic: true}, true, false)
		misuse.library.Extend(&misuse.family, s, labels)
	}
	return count
}

// Misuse counts one against the source's event.
func (s *Source) Misuse(cause Cause) {
	if s.event != nil {
		Misuse(s.event.library, s.event.name, cause)
	}
}
