// Package paravergen makes large Paraver traces whose efficiency is known, for benchmarks and tests.
//
// The lines and their mix follow Extrae's traces of the plasma code EPOCH: two states and two lines
// of eight hardware counters to a call, callers at each entry, and a message to every three calls.
package paravergen

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Answer is what an analysis of the trace must find.
type Answer struct {
	Runtime, Ideal time.Duration
	Useful         []time.Duration // of each rank
	Messages       int64
}

// A call is the value of an event type, and the state that goes with it.
type call struct{ eventType, value, state int64 }

var (
	send      = call{50000001, 1, 4}
	recv      = call{50000001, 2, 3}
	sendrecv  = call{50000001, 41, 16}
	bcast     = call{50000002, 7, 13}
	allreduce = call{50000002, 10, 13}
	initial   = call{50000003, 31, 15}
	finalize  = call{50000003, 32, 15}
)

const (
	stepLength   = 20 * time.Millisecond // far more than a step takes; the header needs the end
	messageBytes = 41360                 // above the eager limit
)

// Write writes a run of an even number of ranks. A step takes about 23 kB a rank.
func Write(w io.Writer, ranks, steps int) (Answer, error) {
	g := &generator{out: bufio.NewWriterSize(w, 1<<20), random: rand.New(rand.NewPCG(1, 1)), clocks: make([]clocks, ranks)}
	g.Runtime = time.Duration(steps+1) * stepLength
	g.makeCounters()
	fmt.Fprintf(g.out, "#Paraver (01/01/2027 at 00:00):%d_ns:1(%d):1:%[2]d(1:1%s),1\nc:1:1:%[2]d", g.Runtime, ranks, strings.Repeat(",1:1", ranks-1))
	for r := range ranks {
		fmt.Fprint(g.out, ":", r+1)
		g.event(r, 0, "", 40000001, 1)
	}
	fmt.Fprintln(g.out)
	g.collective(initial)
	for range steps {
		for round := range 18 {
			for r := 0; r < ranks; r += 2 {
				a, b := (r+round)%ranks, (r+round+1)%ranks
				g.exchange(a, b, round%9 != 0)
				g.exchange(a, b, false) // with MPI_PROC_NULL, at the domain's edge
				if round%9 == 0 {
					g.transfer(a, b)
				}
			}
		}
		for range 11 {
			g.collective(bcast)
		}
		g.collective(allreduce)
	}
	for r := range g.clocks {
		g.enter(r, finalize, "")
		g.leave(r, finalize, g.Runtime, 0)
		g.event(r, g.Runtime, "", 40000001, 0)
		g.Ideal, g.Useful = max(g.Ideal, g.clocks[r].ideal), append(g.Useful, g.clocks[r].useful)
	}
	g.flush(g.Runtime + 1)
	return g.Answer, g.out.Flush()
}

type generator struct {
	Answer
	out      *bufio.Writer
	random   *rand.Rand
	clocks   []clocks
	lines    []line   // not yet written
	counters []string // to pick from
}

type clocks struct{ elapsed, useful, ideal time.Duration }

type line struct {
	time   time.Duration // by which it is sorted
	fields []int64
	rest   string
}

func (g *generator) makeCounters() {
	for range 4096 {
		var text []byte
		scale := 2000 << g.random.IntN(10)
		for i, eventType := range []int{42000050, 42000059, 42000000, 42000002, 42000008, 42000055, 42000046, 42001047} {
			text = fmt.Append(text, ":", eventType, ":", g.random.IntN(scale/[]int{1, 1, 20, 60, 80, 5, 600, 2}[i]))
		}
		g.counters = append(g.counters, string(text))
	}
}

func (g *generator) someCounters() string { return g.counters[g.random.IntN(len(g.counters))] }

func (g *generator) between(least, most time.Duration) time.Duration {
	return least + time.Duration(g.random.Int64N(int64(most-least)))
}

func (g *generator) event(r int, t time.Duration, rest string, eventType, value int64) {
	g.lines = append(g.lines, line{t, []int64{2, int64(r + 1), 1, int64(r + 1), 1, int64(t), eventType, value}, rest})
}

func (g *generator) state(r int, until time.Duration, state int64) {
	from := g.clocks[r].elapsed
	g.lines = append(g.lines, line{from, []int64{1, int64(r + 1), 1, int64(r + 1), 1, int64(from), int64(until), state}, ""})
	g.clocks[r].elapsed = until
}

// enter has a rank work, the longer the higher it is, and then begin a call.
func (g *generator) enter(r int, c call, attributes string) clocks {
	const callers = ":70000001:10:80000001:26:70000002:11:80000002:23:70000003:29:80000003:47"
	k := &g.clocks[r]
	work := g.between(2000, time.Duration(100_000+100_000*r/len(g.clocks)))
	g.state(r, k.elapsed+work, 1)
	k.useful, k.ideal = k.useful+work, k.ideal+work
	g.event(r, k.elapsed, attributes+g.someCounters()+callers, c.eventType, c.value)
	return *k
}

// leave ends a call at a time, and on an ideal network no earlier than ideal.
func (g *generator) leave(r int, c call, at, ideal time.Duration) {
	g.state(r, at, c.state)
	g.clocks[r].ideal = max(g.clocks[r].ideal, ideal)
	g.event(r, at, g.someCounters(), c.eventType, 0)
}

func (g *generator) after(t time.Duration) time.Duration { return t + g.between(3000, 30_000) }

// message is written where its send completes, as Extrae does.
func (g *generator) message(from, to int, sending, sent, receiving, received time.Duration) {
	g.Messages++
	g.lines = append(g.lines, line{sent, []int64{
		3, int64(from + 1), 1, int64(from + 1), 1, int64(sending), int64(sent),
		int64(to + 1), 1, int64(to + 1), 1, int64(receiving), int64(received), messageBytes, 0,
	}, ""})
}

func (g *generator) exchange(a, b int, messages bool) {
	x, y := g.enter(a, sendrecv, ""), g.enter(b, sendrecv, "")
	if !messages {
		g.leave(a, sendrecv, g.after(x.elapsed), 0)
		g.leave(b, sendrecv, g.after(y.elapsed), 0)
		return
	}
	endA, endB := g.after(max(x.elapsed, y.elapsed)), g.after(max(x.elapsed, y.elapsed))
	g.message(a, b, x.elapsed, x.elapsed, y.elapsed, endB)
	g.message(b, a, y.elapsed, y.elapsed, x.elapsed, endA)
	g.leave(a, sendrecv, endA, y.ideal)
	g.leave(b, sendrecv, endB, x.ideal)
}

// transfer is a rendezvous: each side waits for the other.
func (g *generator) transfer(a, b int) {
	x, y := g.enter(a, send, ""), g.enter(b, recv, "")
	endA, endB := g.after(max(x.elapsed, y.elapsed)), g.after(max(x.elapsed, y.elapsed))
	g.leave(a, send, endA, y.ideal)
	g.leave(b, recv, endB, x.ideal)
	g.message(a, b, x.elapsed, endA, y.elapsed, endB)
}

func (g *generator) collective(c call) {
	var (
		last       clocks
		attributes string
	)
	if c != initial {
		attributes = ":50100001:0:50100002:4:50100004:1"
	}
	for r := range g.clocks {
		k := g.enter(r, c, attributes)
		last.elapsed, last.ideal = max(last.elapsed, k.elapsed), max(last.ideal, k.ideal)
	}
	for r := range g.clocks {
		g.leave(r, c, g.after(last.elapsed), last.ideal)
	}
	g.flush(last.elapsed)
}

// flush writes the lines before a time. The writer keeps any error.
func (g *generator) flush(until time.Duration) {
	slices.SortStableFunc(g.lines, func(a, b line) int { return cmp.Compare(a.time, b.time) })
	n := 0
	for ; n < len(g.lines) && g.lines[n].time < until; n++ {
		text := g.out.AvailableBuffer()
		for _, field := range g.lines[n].fields {
			text = append(strconv.AppendInt(text, field, 10), ':')
		}
		_, _ = g.out.Write(append(append(text[:len(text)-1], g.lines[n].rest...), '\n'))
	}
	g.lines = slices.Delete(g.lines, 0, n)
}
