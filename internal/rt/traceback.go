package rt

import (
	"bytes"
	"runtime"
	"sync"
)

const tracebackHeader = "goroutine "

var headerBuffers = sync.Pool{New: func() any { return new([32]byte) }}

// idFromTraceback finds the goroutine's id in the only way that Go documents.
func idFromTraceback() uint64 {
	buf := headerBuffers.Get().(*[32]byte)
	defer headerBuffers.Put(buf)
	return idInHeader(buf[:runtime.Stack(buf[:], false)])
}

// idInHeader returns the id in a line such as "goroutine 7 [running]:", or 0.
func idInHeader(line []byte) (id uint64) {
	digits, ok := bytes.CutPrefix(line, []byte(tracebackHeader))
	for i := 0; ok && i < len(digits) && '0' <= digits[i] && digits[i] <= '9'; i++ {
		id = id*10 + uint64(digits[i]-'0')
	}
	return id
}

// liveGoroutines returns the ids of all goroutines. It stops the world.
func liveGoroutines() map[uint64]bool {
	for size := 1024 * (runtime.NumGoroutine() + 64); ; size *= 4 {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size {
			live := map[uint64]bool{}
			for line := range bytes.Lines(buf[:n]) {
				live[idInHeader(line)] = true
			}
			return live
		}
	}
}
