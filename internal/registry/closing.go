package registry

// closeWatchers is guarded by mu.
var closeWatchers = map[*func([]Description, []Refusal)]bool{}

// WatchCloses tells see of each library's events and refused declarations as it
// closes, until stop is called. see runs inside Close, under the registry's lock,
// so it must neither wait nor use the registry.
func WatchCloses(see func([]Description, []Refusal)) (stop func()) {
	mu.Lock()
	defer mu.Unlock()
	closeWatchers[&see] = true
	return func() {
		mu.Lock()
		defer mu.Unlock()
		delete(closeWatchers, &see)
	}
}

func (l *Library) announceClose() {
	if len(closeWatchers) == 0 {
		return
	}
	var events []Description
	described := map[*Event]bool{}
	for _, s := range l.sources {
		if !described[s.event] {
			described[s.event], events = true, append(events, s.event.describe())
		}
	}
	refusals := l.appendRefusals(nil)
	for see := range closeWatchers {
		(*see)(events, refusals)
	}
}
