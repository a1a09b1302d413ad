package registry

const maxMemos = 8

// Memos refer to sources, so dropping them all at any change also lets go of closed libraries.
var (
	memos   map[string]any // guarded by mu
	changes uint64         // guarded by mu
)

func forgetMemos() {
	memos = nil
	changes++
}

// Memo returns what build derives from the declarations, and keeps it under key
// until any source comes or goes.
func Memo[T any](key string, build func() T) T {
	mu.Lock()
	kept, found := memos[key].(T)
	before := changes
	mu.Unlock()
	if found {
		return kept
	}
	built := build()
	mu.Lock()
	defer mu.Unlock()
	if changes == before {
		if memos == nil || len(memos) == maxMemos {
			memos = map[string]any{}
		}
		memos[key] = built
	}
	return built
}
