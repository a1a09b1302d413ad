package gotrace

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	rtrace "runtime/trace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	xtrace "golang.org/x/exp/trace"

	"github.com/sdekit/sdekit/analysis/trace"
)

func record(t testing.TB, program func()) []byte {
	var data bytes.Buffer
	if err := rtrace.Start(&data); err != nil {
		t.Skip("the test itself is being traced:", err)
	}
	done := make(chan struct{})
	go func() { program(); close(done) }()
	<-done
	rtrace.Stop()
	return data.Bytes()
}

func save(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "trace.out")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// A digest is what a verified stream holds. Paths are names without this package's, joined by " > ".
type digest struct {
	*Reader
	all      []trace.Event
	self     map[string]time.Duration
	roles    map[string]trace.Role
	messages []string // "sender's path => receiver's path"
}

func read(t testing.TB, paths ...string) *digest {
	t.Helper()
	r, err := Open(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return verify(t, r)
}

func verify(t testing.TB, r *Reader) *digest {
	t.Helper()
	defer r.Close()
	d := &digest{Reader: r, self: map[string]time.Duration{}, roles: map[string]trace.Role{}}
	open, since, sent := map[int32][]string{}, map[int32]time.Duration{}, map[uint64]string{}
	err := trace.Verify(r, func(e *trace.Event, _ int) {
		names := open[e.Location]
		at := strings.Join(names, " > ")
		d.all = append(d.all, *e)
		d.self[at] += e.Time - since[e.Location]
		switch since[e.Location] = e.Time; e.Kind {
		case trace.Enter:
			open[e.Location] = append(names, strings.TrimPrefix(r.defs.Regions[e.Ref].ShortName(), "github.com/sdekit/sdekit/analysis/gotrace."))
		case trace.Leave:
			open[e.Location], d.roles[at] = names[:len(names)-1], r.defs.Regions[e.Ref].Role
		case trace.Send:
			sent[e.ID] = at
		case trace.Receive:
			d.messages = append(d.messages, sent[e.ID]+" => "+at)
			delete(sent, e.ID)
		}
	})
	if err != nil || len(sent) > 0 {
		t.Fatalf("error %v; never received: %v", err, sent)
	}
	return d
}

// under adds up the paths that contain part.
func (d *digest) under(part string) (sum time.Duration) {
	for path, self := range d.self {
		if strings.Contains(path, part) {
			sum += self
		}
	}
	return sum
}

// untilBlocked returns once a goroutine is parked in a function, for a reason.
func untilBlocked(reason, function string) {
	for dump := make([]byte, 1<<20); ; time.Sleep(time.Millisecond) {
		for g := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
			if strings.Contains(g, "["+reason) && strings.Contains(g, "gotrace."+function+"(") {
				return
			}
		}
	}
}

func receiver(c, done chan int) { <-c; close(done) }

func locker(mu *sync.Mutex, done chan int) { mu.Lock(); close(done) }

func parked(c chan int) { <-c }

func blocking() {
	c, done := make(chan int), make(chan int)
	go receiver(c, done)
	untilBlocked("chan receive", "receiver")
	time.Sleep(5 * time.Millisecond)
	c <- 1
	<-done

	var mu sync.Mutex
	mu.Lock()
	done = make(chan int)
	go locker(&mu, done)
	untilBlocked("sync.Mutex.Lock", "locker")
	mu.Unlock()
	<-done

	for range 3 { // a timer that is already due does not block
		<-time.After(5 * time.Millisecond)
	}
	next, stop := iter.Pull(slices.Values([]int{1, 2}))
	next()
	stop()
	runtime.GC()
}

func TestBlocking(t *testing.T) {
	never := make(chan int)
	defer close(never)
	go parked(never)
	untilBlocked("chan receive", "parked")
	d := read(t, save(t, record(t, blocking)))

	const main = "record.func1 > blocking"
	for _, want := range []string{main + " => ", main + " => receiver > go::chan receive", main + " => locker > go::sync.(*Mutex).Lock"} {
		if !slices.Contains(d.messages, want) {
			t.Errorf("no message %q in %q", want, d.messages)
		}
	}
	for path, want := range map[string]trace.Role{
		"receiver > go::chan receive": trace.Flow, "receiver > go::runnable": trace.Wait, main + " > go::sleep": trace.Wait, main + " > go::timer": trace.Wait,
	} {
		if got, ok := d.roles[path]; !ok || got != want {
			t.Errorf("%s is %v (present: %v), want %v", path, got, ok, want)
		}
	}
	if got := d.self["receiver > go::chan receive"]; got < 4*time.Millisecond {
		t.Errorf("the receiver waited %v for a sender that slept 5ms", got)
	}
	for path := range d.self {
		if strings.HasPrefix(path, "runtime") || strings.HasPrefix(path, "parked") {
			t.Errorf("%s is not left out", path)
		}
	}
	if got := d.defs.Processes[0].Procs; got != runtime.GOMAXPROCS(0) {
		t.Errorf("Procs is %d", got)
	}
	if !slices.ContainsFunc(d.all, func(e trace.Event) bool { return e.Kind == trace.Value && e.Float() > 1000 }) {
		t.Error("no heap size")
	}
	if d.status.Incomplete || time.Since(d.defs.Origin).Abs() > time.Hour {
		t.Errorf("status %+v, origin %v", d.status, d.defs.Origin)
	}
}

// compute is interrupted by a collection, and returns before its caller's next operation.
func compute() {
	var collected atomic.Bool
	go func() { runtime.GC(); collected.Store(true) }()
	for !collected.Load() {
	}
	for start := time.Now(); time.Since(start) < 5*time.Millisecond; {
	}
}

func annotated() {
	compute()
	rtrace.WithRegion(context.Background(), "outer", inner)
}

func inner() {
	defer rtrace.StartRegion(context.Background(), "nap").End()
	time.Sleep(time.Millisecond)
}

func TestAttribution(t *testing.T) {
	d := read(t, save(t, record(t, annotated)))
	if got := d.under("annotated > compute"); got < 4*time.Millisecond {
		t.Errorf("compute has %v of at least 5ms: %v", got, d.self)
	}
	if d.self["record.func1 > annotated > outer > inner > nap > go::sleep"] == 0 {
		t.Errorf("regions are not among their functions: %v", d.self)
	}
}

func TestSameEventsHoweverKept(t *testing.T) {
	data := record(t, blocking)
	want := read(t, save(t, data)).all

	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write(data); err != nil || z.Close() != nil {
		t.Fatal(err)
	}
	if !slices.Equal(read(t, save(t, zipped.Bytes())).all, want) {
		t.Error("gzip changes the events")
	}

	defer func(n int) { spoolMemory = n }(spoolMemory)
	spoolMemory = 3 * stepSize
	if d := read(t, save(t, data)); d.processes[0].spool.written == 0 || !slices.Equal(d.all, want) {
		t.Error("a temporary file is not used, or changes the events")
	}
}

func TestProcessesAreAligned(t *testing.T) {
	first, second := save(t, record(t, blocking)), save(t, record(t, blocking))
	one, other, both := read(t, first), read(t, second), read(t, second, first)
	if want := other.defs.Origin.Sub(one.defs.Origin) + other.defs.End; both.defs.End != want || len(both.all) != len(one.all)+len(other.all) {
		t.Errorf("%d events until %v, want %d until %v", len(both.all), both.defs.End, len(one.all)+len(other.all), want)
	}
}

// generations returns a trace with several, which a flight recorder's snapshots force.
func generations(t testing.TB) []byte {
	return record(t, func() {
		flight := rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{})
		if err := flight.Start(); err != nil {
			t.Error(err)
		}
		defer flight.Stop()
		for range 2 {
			inner()
			if _, err := flight.WriteTo(io.Discard); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestCutOff(t *testing.T) {
	data := generations(t)
	path, partial, unnoticed := save(t, data), 0, 0
	for size := len(data) - 1; size >= 0; size -= 1 + len(data)/100 {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		r, err := Open(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("%v does not name the file", err)
			}
		} else if verify(t, r); r.Status().Incomplete && len(r.Status().Notes) == 1 {
			partial++
		} else {
			unnoticed++
		}
	}
	// A file that ends with a generation is a whole trace.
	if partial == 0 || unnoticed > 3 {
		t.Errorf("%d cuts gave part of the trace, and %d went unnoticed", partial, unnoticed)
	}
}

func TestRefusals(t *testing.T) {
	for data, want := range map[string]string{
		"": "not a Go execution trace", "go 1.21 trace\x00\x00\x00": "1.21 or older", "go 1.99 trace\x00\x00\x00": "go 1.99", "go 1.26 trace\x00\x00\x00": "cut off",
	} {
		if _, err := Open(save(t, []byte(data))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(record(f, blocking))
	f.Add(generations(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := Open(save(t, data)); err == nil {
			verify(t, r)
		}
	})
}

// BenchmarkRead compares the whole conversion with parsing alone.
func BenchmarkRead(b *testing.B) {
	data := record(b, func() {
		ping, pong := make(chan int), make(chan int)
		for range 50_000 {
			go receiver(ping, pong)
			ping <- 1
			<-pong
			pong = make(chan int)
		}
	})
	path := save(b, data)
	b.Run("parser", func(b *testing.B) {
		for b.SetBytes(int64(len(data))); b.Loop(); {
			r, err := xtrace.NewReader(bytes.NewReader(data))
			for err == nil {
				_, err = r.ReadEvent()
			}
		}
	})
	b.Run("stream", func(b *testing.B) {
		for b.SetBytes(int64(len(data))); b.Loop(); {
			r, err := Open(path)
			if err != nil {
				b.Fatal(err)
			}
			for err == nil {
				_, err = r.Next()
			}
			r.Close()
		}
	})
}

func TestSystemCallsThatKeepTheirPAreWork(t *testing.T) {
	dir := t.TempDir()
	d := read(t, save(t, record(t, func() {
		for range 100 {
			_, _ = os.Stat(dir)
		}
	})))
	for path, role := range d.roles {
		if strings.HasSuffix(path, "go::quick system call") && role == trace.Work {
			return
		}
	}
	t.Errorf("no call is work in %v", d.roles)
}
