//go:build linux && (amd64 || arm64)

package ebpf

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
)

// switchPoints are the places in this program's file where goroutines begin and
// end their turns on a thread. The probes there are on entry only: one on return
// rewrites the stack, which kills the process when Go moves it.
type switchPoints struct {
	path    string
	resume  uint64
	suspend []uint64
}

// Every turn begins in gogo. A goroutine ends its own through mcall; one that is
// preempted in a function's prologue gets to the other two without it.
const resumeFunction = "runtime.gogo"

var suspendFunctions = []string{"runtime.mcall", "runtime.goschedImpl", "runtime.preemptPark"}

// gogoOpening is what comes before the jump that ends gogo. It loads the g into
// the register that bpf/goroutines.c reads.
var gogoOpening = map[string]string{
	"amd64": "\x48\x8b\x5c\x24\x08\x48\x8b\x53\x10\x48\x8b\x0a", // MOVQ 8(SP), BX; MOVQ 16(BX), DX; MOVQ (DX), CX
	"arm64": "\xe5\x07\x40\xf9\xa6\x08\x40\xf9\xc4\x00\x40\xf9", // MOVD 8(RSP), R5; MOVD 16(R5), R6; MOVD (R6), R4
}[runtime.GOARCH]

// stackCheck opens most functions on amd64. The kernel has to single-step it,
// which is many times slower than emulating the branch that follows.
const stackCheck = "\x49\x3b\x66\x10" // CMPQ SP, 16(R14)

var errUnknownRuntime = unsupported("the scheduler of this build of "+runtime.Version()+" is not one that can be followed", "build with Go 1.26 or 1.27")

func findSwitchPoints() (points switchPoints, err error) {
	entries := runtimeFunctions()
	if entries[resumeFunction] == 0 {
		return points, errUnknownRuntime
	}
	path, shift, err := fileBehind(entries[resumeFunction])
	if err != nil {
		return points, err
	}
	// The file is read and not memory, where a probe or debugger may have put a trap.
	file, err := os.Open(path)
	if err != nil {
		return points, err
	}
	defer file.Close()
	past := func(function, opening string) (offset uint64, found bool) {
		offset = uint64(entries[function] - shift)
		code := make([]byte, len(opening))
		if _, err := file.ReadAt(code, int64(offset)); err != nil || !bytes.Equal(code, []byte(opening)) {
			return offset, false
		}
		return offset + uint64(len(opening)), true
	}

	var found bool
	if points.resume, found = past(resumeFunction, gogoOpening); !found {
		return points, errUnknownRuntime
	}
	for _, function := range suspendFunctions {
		if entries[function] == 0 {
			return points, errUnknownRuntime
		}
		offset, _ := past(function, stackCheck)
		points.suspend = append(points.suspend, offset)
	}
	points.path = path
	return points, nil
}

// runtimeFunctions returns the entries of the functions before runtime.goexit,
// which is near the end of its package. Stripping leaves the table that it uses.
func runtimeFunctions() map[string]uintptr {
	goexit := make(chan uintptr)
	go func() {
		var stack [8]uintptr
		goexit <- stack[runtime.Callers(0, stack[:])-1]
	}()
	entries := map[string]uintptr{}
	for f := runtime.FuncForPC(<-goexit); f != nil; f = runtime.FuncForPC(f.Entry() - 1) {
		entries[runtime.FuncForPC(f.Entry()).Name()] = f.Entry() // elsewhere the name may be of an inlined call
	}
	return entries
}

// fileBehind returns the file that is mapped at pc, and by how much addresses
// there exceed offsets in it.
func fileBehind(pc uintptr) (path string, shift uintptr, err error) {
	const executable = "/proc/self/exe"
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return "", 0, unsupported("/proc, which locates this program's file, cannot be read", "mount it")
	}
	for line := range strings.Lines(string(maps)) {
		var start, end, offset uintptr
		var permissions string
		_, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &permissions, &offset)
		if _, name, isFile := strings.Cut(line, " /"); err == nil && isFile && start <= pc && pc < end {
			path = "/" + strings.TrimSuffix(name, "\n")
			if target, _ := os.Readlink(executable); target == path {
				path = executable // which still leads there if the file is replaced or out of reach
			}
			return path, start - offset, nil
		}
	}
	return "", 0, unsupported("this program's code is not mapped from a file", "run it unpacked")
}
