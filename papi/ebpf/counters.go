//go:build linux && (amd64 || arm64)

package ebpf

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/perf"
)

// A counter is a hardware event that is open on every CPU, and is read as turns
// begin and end. Events of threads would not do: a program cannot read inherited
// ones, and Go starts threads unannounced.
type counter struct {
	event       perf.Event
	descriptors map[uint32]int // by CPU
	users       int
}

// openCounter returns the index of a counter of the event.
func (t *tracker) openCounter(event perf.Event) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.counters[:], func(c counter) bool {
		return c.users > 0 && c.event.Mode == event.Mode && reflect.DeepEqual(c.event.Encodings, event.Encodings)
	})
	if i < 0 {
		if i = slices.IndexFunc(t.counters[:], func(c counter) bool { return c.users == 0 }); i < 0 {
			return 0, notForGoroutines(fmt.Sprintf("goroutines can count %d different hardware events at once", maxCounters))
		}
		if err := t.install(i, event); err != nil {
			t.uninstall(i)
			return 0, err
		}
	}
	t.counters[i].users++
	return i, nil
}

func (t *tracker) closeCounter(i int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counters[i].users--; t.counters[i].users == 0 {
		t.uninstall(i)
	}
}

func (t *tracker) array(i int) *ebpf.Map { return t.Maps[fmt.Sprint("counter", i)] }

func (t *tracker) install(i int, event perf.Event) error {
	t.counters[i] = counter{event: event, descriptors: map[uint32]int{}}
	for cpu := range t.array(i).MaxEntries() {
		for _, encoding := range event.Encodings {
			if encoding.CPUs != nil && !slices.Contains(encoding.CPUs, int(cpu)) {
				continue
			}
			const anyTask = -1
			fd, err := perf.Open(event.Attr(encoding), anyTask, int(cpu), perf.NoLeader)
			if errors.Is(err, unix.ENODEV) {
				continue // the CPU is offline
			} else if err != nil {
				return event.Explain(err, 0)
			}
			t.counters[i].descriptors[cpu] = fd
			if err := t.array(i).Put(cpu, uint32(fd)); err != nil {
				return explain(err)
			}
			break
		}
	}
	t.board.countersOpen.Or(1 << i)
	return nil
}

func (t *tracker) uninstall(i int) {
	t.board.countersOpen.And(^uint64(1 << i))
	for cpu, fd := range t.counters[i].descriptors {
		_ = t.array(i).Delete(cpu) // it is absent if Put failed
		_ = unix.Close(fd)         // an event has nothing to flush
	}
	t.counters[i] = counter{}
}
