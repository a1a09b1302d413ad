//go:build (amd64 || arm64) && !go1.28 && !purego && !race

package rt

import "unsafe"

var identityOK = Enabled && *(*uint64)(unsafe.Add(getg(), offsetGID)) == idFromTraceback()

func getg() unsafe.Pointer

// GoroutineID returns the id that tracebacks show for this goroutine.
func GoroutineID() uint64 {
	if !identityOK {
		return idFromTraceback()
	}
	return *(*uint64)(unsafe.Add(getg(), offsetGID))
}

// goroutine returns the address of the runtime's struct for this goroutine, and its id.
func goroutine() (g uintptr, id uint64) {
	p := getg()
	return uintptr(p), *(*uint64)(unsafe.Add(p, offsetGID))
}
