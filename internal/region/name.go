package region

import "github.com/sdekit/sdekit/internal/rt"

// Names are kept while nobody observes, since workers start before tracers do.
var goroutineNames = rt.Local[string]{Abandon: func(name *string) { *name = "" }}

// A NameObserver is an [Observer] that also hears of goroutines taking a name.
type NameObserver interface{ Named(name string) }

// NameGoroutine names the calling goroutine.
func NameGoroutine(name string) {
	*goroutineNames.Acquire() = name
	if a := present.Load(); a != nil {
		for _, o := range a.observers {
			if o, ok := o.(NameObserver); ok {
				o.Named(name)
			}
		}
	}
}

// GoroutineName returns the calling goroutine's name, which may be empty.
func GoroutineName() string {
	if name := goroutineNames.Get(); name != nil {
		return *name
	}
	return ""
}
