//go:build (amd64 || arm64) && !go1.28

package rt

// The layout of g, unlike that of m, is the same on every system.
const offsetGID = 152

// GoroutineIDOffset returns where the runtime's g holds [GoroutineID], for
// probes in the kernel, and whether that is known for this build. The caller
// checks that it finds the id there.
func GoroutineIDOffset() (offset uintptr, known bool) { return offsetGID, true }
