//go:build !((amd64 || arm64) && !go1.28)

package rt

// GoroutineIDOffset says that the layout of the runtime's g is not known.
func GoroutineIDOffset() (offset uintptr, known bool) { return 0, false }
