package papi

import "strconv"

// A Scope says whose activity an event set counts. Scopes are comparable.
type Scope struct {
	kind scopeKind
	pid  int
}

type scopeKind uint8

const (
	processScope scopeKind = iota
	goroutineScope
	threadScope
	pidScope
	childrenScope
)

var (
	// Process counts everything in this process: the threads that exist, those
	// that come later, and no child process.
	Process = Scope{kind: processScope}

	// Goroutine counts what the goroutine that called Start does, wherever it
	// runs, and the goroutines attached to it with sde.Capture.
	Goroutine = Scope{kind: goroutineScope}

	// Thread counts what the goroutine that called Start does, by locking it to
	// its thread until it calls Stop. The hazards of [runtime.LockOSThread] apply:
	// calling an [iter.Pull] iterator that was made before Start is fatal.
	Thread = Scope{kind: threadScope}

	// Children counts the kernel events of the programs that this process starts
	// while the set runs: each from its exec on, with all its threads and
	// descendants, and nothing of this process.
	Children = Scope{kind: childrenScope}
)

// PID counts the kernel events of another process, which the caller must have
// the right to trace.
func PID(pid int) Scope { return Scope{kind: pidScope, pid: pid} }

// PID returns the process of a scope made by [PID].
func (s Scope) PID() (pid int, ok bool) { return s.pid, s.kind == pidScope }

func (s Scope) String() string {
	if s.kind == pidScope {
		return "pid " + strconv.Itoa(s.pid)
	}
	return [...]string{processScope: "process", goroutineScope: "goroutine", threadScope: "thread", childrenScope: "children"}[s.kind]
}
