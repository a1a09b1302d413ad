package perf

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A pool is the source for the Thread target. Opening costs ten times a read,
// and a goroutine is on another thread at each Start, so a stopped set leaves
// its counters here for the next set of the same events on that thread.
type pool struct {
	plan  *plan
	key   string
	limit int // on len(idle)
	sets  int // guarded by pools

	mu   sync.Mutex
	idle []idleCounters // oldest first
}

type idleCounters struct {
	*counters
	since time.Duration // after epoch
}

var pools struct {
	sync.Mutex
	byKey map[string]*pool
}

var epoch = time.Now()

// tidLifetime is far less than the kernel takes to come round to a thread id again.
const tidLifetime = 10 * time.Millisecond

func sharePool(plan *plan) *pool {
	key := fmt.Sprint(plan.groups, plan.switchSlots)
	pools.Lock()
	defer pools.Unlock()
	p := pools.byKey[key]
	if p == nil {
		if pools.byKey == nil {
			pools.byKey = map[string]*pool{}
		}
		p = &pool{plan: plan, key: key, limit: max(64, 2*runtime.GOMAXPROCS(0))}
		pools.byKey[key] = p
	}
	p.sets++
	return p
}

func (p *pool) acquire(scratch []Count) (*counters, error) {
	tid := unix.Gettid()
	if c, since := p.take(tid); c != nil {
		if c.control(unix.PERF_EVENT_IOC_ENABLE, scarceGroups) == nil && (time.Since(epoch)-since < tidLifetime || c.ticking(scratch)) {
			return c, nil
		}
		c.close()
	}
	c := &counters{plan: p.plan, tid: tid, complete: true}
	err := c.openOn(ThisThread)
	if err == nil {
		err = c.control(unix.PERF_EVENT_IOC_ENABLE, allGroups)
	}
	if err != nil {
		c.close()
	}
	return c, err
}

func (p *pool) take(tid int) (c *counters, since time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, idle := range slices.Backward(p.idle) {
		if idle.tid == tid {
			p.idle = slices.Delete(p.idle, i, i+1)
			return idle.counters, idle.since
		}
	}
	return nil, 0
}

// release frees the hardware counters for other sets. Software events run on,
// which is cheaper than stopping them.
func (p *pool) release(c *counters) {
	if c.control(unix.PERF_EVENT_IOC_DISABLE, scarceGroups) != nil {
		c.close()
		return
	}
	since := time.Since(epoch)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == p.limit {
		p.idle[0].close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.idle = append(p.idle, idleCounters{c, since})
}

func (p *pool) close() {
	pools.Lock()
	p.sets--
	last := p.sets == 0
	if last {
		delete(pools.byKey, p.key)
	}
	pools.Unlock()
	if last {
		for _, idle := range p.idle {
			idle.close()
		}
	}
}

const scarceGroups, allGroups = false, true

func (c *counters) control(request uint, all bool) error {
	for _, l := range c.leaders {
		if all || l.scarce {
			if err := unix.IoctlSetInt(l.fd, request, 0); err != nil {
				return os.NewSyscallError("ioctl on a perf event", err)
			}
		}
	}
	return nil
}

// ticking tells the calling thread's counters from those of a dead thread that
// had the same id, whose time stands still.
func (c *counters) ticking(slots []Count) bool {
	if len(c.leaders) == 0 {
		return true
	}
	first := &slots[c.leaders[0].members[0].slot]
	err := c.read(slots)
	before := first.Enabled
	return err == nil && c.read(slots) == nil && first.Enabled > before
}
