package perf

// A Target says whose activity a [Set] counts.
type Target struct {
	kind targetKind
	pid  int // 0 for this process
}

type targetKind uint8

const (
	wholeProcess targetKind = iota
	oneThread
	commands
)

var (
	// Process is this process's threads, present and future, without its children.
	Process = Target{kind: wholeProcess}

	// Thread is the thread that calls Start, to which the caller stays locked.
	Thread = Target{kind: oneThread}

	// Children is the programs that this process starts after Start, each from
	// its exec on, with all their descendants.
	Children = Target{kind: commands}
)

// PID is like [Process] for the process with that positive id.
func PID(pid int) Target { return Target{kind: wholeProcess, pid: pid} }
