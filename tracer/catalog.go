package tracer

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/internal/tracefile"
)

// Limits of a catalog. Names and clocks count only while they are unwritten, as a ring's always are.
const (
	maxRegions = 1 << 16
	maxNames   = 1 << 14
	maxClocks  = 1 << 12
)

// Numbers of regions that no library declares.
const (
	waitRegion  = 1
	otherRegion = 2
)

// A catalog holds the definitions that have yet to be written.
type catalog struct {
	mu          sync.Mutex
	definitions []tracefile.Definition // other than the next three kinds
	names       []tracefile.Definition
	clocks      []tracefile.Definition
	scales      []tracefile.Definition
	regions     map[string]uint32
	metrics     uint64
	loss        tracefile.Loss
	lost        uint64
}

func (c *catalog) init(self identity.Process) {
	c.regions = map[string]uint32{}
	c.definitions = []tracefile.Definition{
		tracefile.Process{Host: self.Host, Program: self.Program, PID: uint64(self.PID), Rank: int64(self.Rank), Procs: uint64(runtime.GOMAXPROCS(0))},
		tracefile.Region{ID: waitRegion, Role: tracefile.Tracer, Library: "tracer", Name: "wait"},
		tracefile.Region{ID: otherRegion, Name: region.Other},
	}
	c.readClock()
}

// readClock notes how ticks relate to time at present.
func (c *catalog) readClock() {
	rate := rt.SecondsPerTick() * 1e9
	c.mu.Lock()
	defer c.mu.Unlock()
	ticks, now, wall := readClocks()
	if len(c.clocks) == maxClocks {
		for i := range maxClocks / 2 {
			c.clocks[i] = c.clocks[2*i]
		}
		c.clocks = c.clocks[:maxClocks/2]
	}
	c.clocks = append(c.clocks, tracefile.Clock{Ticks: ticks, Monotonic: int64(now), Wall: wall.UnixNano(), NanosPerTick: rate})
}

// readClocks tries again if it was interrupted, since processes are aligned by the result.
func readClocks() (ticks int64, monotonic time.Duration, wall time.Time) {
	for range 5 {
		wall = time.Now()
		if ticks, monotonic = rt.Now(); time.Since(wall) < 5*time.Microsecond {
			break
		}
	}
	return ticks, monotonic, wall
}

var roles = [...]tracefile.Role{
	region.Work: tracefile.Work, region.Wait: tracefile.Wait, region.Receive: tracefile.Receive, region.Barrier: tracefile.Barrier,
}

// region returns r's number, which all instances with its name and labels share.
func (c *catalog) region(r *region.Region) uint32 {
	name := r.Name()
	d := tracefile.Region{Role: roles[name.Kind], Library: name.Library, Name: name.Region}
	for _, label := range r.Labels {
		if label.Value != "" {
			d.Labels = append(d.Labels, tracefile.Label(label))
		}
	}
	key := fmt.Sprintf("%d%q%q%q", d.Role, d.Library, d.Name, d.Labels)
	c.mu.Lock()
	defer c.mu.Unlock()
	id, ok := c.regions[key]
	if !ok {
		if len(c.regions) == maxRegions {
			return otherRegion
		}
		id = otherRegion + 1 + uint32(len(c.regions))
		c.regions[key], d.ID = id, uint64(id)
		c.definitions = append(c.definitions, d)
	}
	return id
}

// metric numbers and defines a metric.
func (c *catalog) metric(d tracefile.Metric) uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.metrics++
	d.ID = c.metrics
	c.definitions = append(c.definitions, d)
	return d.ID
}

func (c *catalog) define(d tracefile.Definition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.definitions = append(c.definitions, d)
}

// setScales replaces any that are unwritten.
func (c *catalog) setScales(scales []tracefile.Definition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.scales = scales
}

// name keeps the earliest names, which tend to be long-lived workers', and the latest.
func (c *catalog) name(goroutine uint64, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.names) == maxNames {
		c.names = slices.Delete(c.names, maxNames/2, maxNames*3/4)
	}
	c.names = append(c.names, tracefile.Goroutine{ID: goroutine, Name: tracefile.Clip(name)})
}

func (c *catalog) lose(time int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loss.Events == 0 {
		c.loss.From = time
	}
	c.loss = tracefile.Loss{Events: c.loss.Events + 1, From: min(c.loss.From, time), To: max(c.loss.To, time)}
	c.lost++
}

func (c *catalog) lostEvents() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost
}

func (c *catalog) list() []tracefile.Definition {
	list := slices.Concat(c.definitions, c.names, c.clocks, c.scales)
	if c.loss.Events > 0 {
		list = append(list, c.loss)
	}
	return list
}

// all returns the definitions, with the present time, and keeps them.
func (c *catalog) all() []tracefile.Definition {
	c.readClock()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.list()
}

// takeNew returns the definitions and forgets them.
func (c *catalog) takeNew(readClock bool) []tracefile.Definition {
	if readClock {
		c.readClock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	list := c.list()
	c.definitions, c.names, c.clocks, c.scales, c.loss = nil, nil, nil, nil, tracefile.Loss{}
	return list
}
