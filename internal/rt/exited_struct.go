//go:build (amd64 || arm64) && !go1.28 && !purego && !race

package rt

import (
	"sync/atomic"
	"unsafe"
)

const (
	offsetStatus  = offsetGID - 8
	statusRunning = 2
	statusDead    = 6
	statusScanned = 0x1000 // added while the collector looks at the stack
)

var statusOK = identityOK && status(getg()) == statusRunning

func status(g unsafe.Pointer) uint32 {
	return atomic.LoadUint32((*uint32)(unsafe.Add(g, offsetStatus))) &^ statusScanned
}

func ownStruct() unsafe.Pointer {
	if !statusOK {
		return nil
	}
	return getg()
}

// structExited relies on the runtime reusing its structs, and never freeing them.
func structExited(g unsafe.Pointer, id uint64) bool {
	return status(g) == statusDead || atomic.LoadUint64((*uint64)(unsafe.Add(g, offsetGID))) != id
}
