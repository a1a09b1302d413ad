//go:build linux && (amd64 || arm64)

package ebpf

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/features"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/rt"
)

//go:embed bpf/goroutines.o
var goroutinesObject []byte

// A tracker runs bpf/goroutines.c for every set of kernel events in Goroutine scope.
type tracker struct {
	*object
	board   *board
	records []record

	mu       sync.Mutex
	followed map[uint64]*goroutine
	// The free records. Each rests for as long as possible, in case a thread was
	// about to write to it as it was freed.
	free     chan uint32
	counters [maxCounters]counter
}

var sharedTracker = shared[*tracker]{load: loadTracker}

const resumeProgram = "resume_" + runtime.GOARCH

func loadTracker() (*tracker, error) {
	// Links to several probes came with Linux 6.6. The older kind needs CAP_SYS_ADMIN.
	multi := features.HaveBPFLinkUprobeMulti() == nil
	o, err := loadObject(goroutinesObject, func(spec *ebpf.CollectionSpec) {
		for _, program := range spec.Programs {
			if program.Type == ebpf.Kprobe && multi {
				program.AttachType = ebpf.AttachTraceUprobeMulti
			}
		}
	})
	if err != nil {
		return nil, err
	}
	t := &tracker{object: o, followed: map[uint64]*goroutine{}}
	if err := t.prepare(multi); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return t, nil
}

func (t *tracker) prepare(multi bool) error {
	idOffset, known := rt.GoroutineIDOffset()
	if !known {
		return errUnknownRuntime
	}
	boards, err := mapArray[board](t.object, "board")
	if err != nil {
		return err
	}
	t.board = &boards[0]
	if t.records, err = mapArray[record](t.object, "records"); err != nil {
		return err
	}
	t.free = make(chan uint32, len(t.records))
	for i := range t.records {
		t.free <- uint32(i)
	}
	if err := run(t.Programs["locate"], uint64(idOffset), 0); err != nil {
		return err
	}
	if err := t.attach("on_switch_in", "on_switch_out"); err != nil {
		return err
	}
	if err := t.attachProbes(multi); err != nil {
		return err
	}
	return t.checkProbes()
}

func (t *tracker) attachProbes(multi bool) error {
	points, err := findSwitchPoints()
	if err != nil {
		return err
	}
	file, err := link.OpenExecutable(points.path)
	if err != nil {
		return err
	}
	for name, offsets := range map[string][]uint64{resumeProgram: {points.resume}, "suspend": points.suspend} {
		if multi {
			hook, err := file.UprobeMulti(nil, t.Programs[name], &link.UprobeMultiOptions{Addresses: offsets, PID: uint32(os.Getpid())})
			if err != nil {
				return err
			}
			t.links[name] = hook
			continue
		}
		for _, offset := range offsets {
			hook, err := file.Uprobe(name, t.Programs[name], &link.UprobeOptions{Address: offset, PID: os.Getpid()})
			if err != nil {
				return explainOldProbe(err)
			}
			t.links[fmt.Sprint(name, offset)] = hook
		}
	}
	return nil
}

// checkProbes makes sure that the probes fire and find a goroutine's id. It
// avoids the first thread, the only one on which some kernels fire them.
func (t *tracker) checkProbes() error {
	verdict := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if unix.Gettid() == os.Getpid() {
			verdict <- t.checkProbes()
		} else {
			verdict <- t.checkTurn()
		}
	}()
	return <-verdict
}

func (t *tracker) checkTurn() error {
	g, _, err := t.follow()
	if err != nil {
		return err
	}
	defer g.release()
	const untouched = 2
	g.record.inTurn.Store(untouched)
	runtime.Gosched()
	if g.record.inTurn.Load() != 1 {
		return unsupported("the probes in Go's scheduler do not see goroutines switch", "use a released Go, and the latest fixes of this kernel")
	}
	return nil
}
