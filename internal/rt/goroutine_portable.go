//go:build !((amd64 || arm64) && !go1.28 && !purego && !race)

package rt

const identityOK = false

// GoroutineID returns the id that tracebacks show for this goroutine.
func GoroutineID() uint64 { return idFromTraceback() }

func goroutine() (g uintptr, id uint64) { return 0, idFromTraceback() }
