//go:build !sdeoff

package tracer_test

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// floodEvents is what a flood records, in more bytes than a small queue and the buffers hold.
const floodEvents = 20_000

func flood(task *sde.Flow) {
	inParallel(2, func(int) {
		for range floodEvents / 2 {
			task.Send(math.MaxUint64, math.MaxInt32)
		}
	})
}

type tally struct {
	recorded, inGaps, waits int
	waited                  time.Duration
}

func count(t *testing.T, file []byte) (n tally, status trace.Status) {
	t.Helper()
	r := read(t, whole, func(d *trace.Definitions, e *trace.Event, _ int) {
		switch {
		case e.Kind == trace.Gap:
			n.inGaps += int(e.Size)
		case d.Regions[e.Ref].Role == trace.Tracer && e.Kind == trace.Enter:
			n.waits, n.waited = n.waits+1, n.waited-e.Time
		case d.Regions[e.Ref].Role == trace.Tracer:
			n.waited += e.Time
		case e.Flags&trace.Inferred == 0:
			n.recorded++
		}
	}, file)
	return n, r.Status()
}

// heldDisk takes nothing until it is released.
func heldDisk() (d *disk, release func()) {
	held := make(chan struct{})
	return &disk{before: func() error { <-held; return nil }}, sync.OnceFunc(func() { close(held) })
}

func someoneWaits() bool {
	stacks := make([]byte, 1<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "waitToVacate")
}

func TestProducersWaitForASlowWriter(t *testing.T) {
	task := library(t).Flow("task")
	d, release := heldDisk()
	defer release()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // more buffers would hold the whole flood
	tr := start(t, d, tracer.SmallQueue, tracer.MaxWait(time.Minute))
	var producers sync.WaitGroup
	producers.Go(func() { flood(task) })
	eventually(t, "a producer waits", someoneWaits)
	time.Sleep(100 * time.Millisecond)
	release()
	producers.Wait()
	must(t, tr.Stop())
	if n, status := count(t, d.bytes()); n.recorded != floodEvents || n.waited < 50*time.Millisecond || status.Notes != nil {
		t.Errorf("got %+v and %+v", n, status)
	}
}

func TestEventsAreDroppedWhenTheWriterIsStuck(t *testing.T) {
	for _, maxWait := range []time.Duration{0, 30 * time.Millisecond} {
		t.Run(maxWait.String(), func(t *testing.T) {
			lib := library(t)
			left, entered, after, task := lib.Region("left"), lib.Region("entered"), lib.Region("after"), lib.Flow("task")
			d, release := heldDisk()
			defer release()
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // so that no other P has room
			tr := start(t, d, tracer.SmallQueue, tracer.MaxWait(maxWait))

			span := left.Begin()
			for range floodEvents {
				task.Send(math.MaxUint64, math.MaxInt32)
			}
			for range 2 { // small events fit where large ones do not
				task.Await().End()
			}
			span.End()
			span = entered.Begin()
			release()
			eventually(t, "the queue is written", func() bool { return len(d.bytes()) > 90<<10 })
			after.Begin().End()
			span.End()

			lost, ok := errors.AsType[*tracer.LostError](tr.Stop())
			if !ok {
				t.Fatal("Stop says", tr.Stop())
			}
			n, status := count(t, d.bytes())
			if n.inGaps != int(lost.Events) || status.Lost != lost.Events || status.Incomplete || n.recorded+n.inGaps != floodEvents+10 {
				t.Errorf("got %+v and %+v, with %v", n, status, lost)
			}
			if wantWaits := min(int(maxWait), 1); n.waits != wantWaits || n.waited < maxWait/2 {
				t.Errorf("got %+v, want %d waits", n, wantWaits)
			}
			lines := strings.SplitAfter(story(t, whole, d.bytes()), "\n")
			end := lines[len(lines)-7:]
			expectStory(t, end[0]+strings.Join(end[2:], ""),
				"leave lib::left?", "enter (unknown)?", "enter lib::after", "leave lib::after", "leave (unknown)")
		})
	}
}

func TestFailingWriterEndsOnlyTheTracing(t *testing.T) {
	task := library(t).Flow("task")
	for want, fail := range map[string]func() error{
		syscall.ENOSPC.Error(): func() error { return syscall.ENOSPC },
		"panicked: oops":       func() error { panic("oops") },
		"ended its goroutine":  func() error { runtime.Goexit(); return nil },
	} {
		d := new(disk)
		d.before = func() error {
			if len(d.bytes()) > 10_000 {
				return fail()
			}
			return nil
		}
		tr := start(t, d, tracer.SmallQueue, tracer.MaxWait(time.Hour))
		flood(task)
		if err := tr.Stop(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Stop says %v, want %q", err, want)
		}
		if n, status := count(t, d.bytes()); n.recorded == 0 || !status.Incomplete {
			t.Errorf("got %+v and %+v", n, status)
		}
	}
}

func TestWriterThatUsesRegions(t *testing.T) {
	lib := library(t)
	write, task := lib.Region("write"), lib.Flow("task")
	d := &disk{before: func() error {
		for range scaled(100_000) { // more than the queue holds
			write.Begin().End()
		}
		return nil
	}}
	tr := start(t, d, tracer.SmallQueue, tracer.MaxWait(time.Hour))
	flood(task)
	must(t, tr.Stop())
	if n, _ := count(t, d.bytes()); n.recorded != floodEvents {
		t.Errorf("got %+v", n)
	}
}

func TestTracersLeaveOutEachOthersWriters(t *testing.T) {
	lib := library(t)
	write, work := lib.Region("write"), lib.Region("work")
	var disks [2]disk
	var tracers [2]*tracer.Tracer
	for i := range disks {
		disks[i].before = func() error { write.Begin().End(); return nil }
		tracers[i] = start(t, &disks[i])
	}
	eventually(t, "the second has written", func() bool { return len(disks[1].bytes()) > 0 })
	work.Begin().End()
	for i, tr := range tracers {
		must(t, tr.Stop())
		expectStory(t, story(t, whole, disks[i].bytes()), "enter lib::work", "leave lib::work")
	}
}

func TestUnfinishedTraceShowsHowLongAHangLasted(t *testing.T) {
	var d disk
	start(t, &d)
	defer library(t).Region("hang").Begin().End()
	eventually(t, "the trace has begun", func() bool { return len(d.bytes()) > 0 })
	eventually(t, "the open region has lasted", func() bool {
		var lasted time.Duration
		r := read(t, whole, func(_ *trace.Definitions, e *trace.Event, _ int) { lasted = e.Time - lasted }, d.bytes())
		return lasted > 500*time.Millisecond && r.Status().Incomplete
	})
}

const victimVariable = "SDEKIT_TEST_VICTIM"

// victim traces a slow stream of messages, and prints each one's id once it is sent.
func victim(t *testing.T, path string) {
	file, err := os.Create(path)
	must(t, err)
	lib := library(t)
	task := lib.Flow("task")
	start(t, file)
	lib.Region("main").Begin()
	for id := uint64(1); id < 10_000; id++ {
		task.Send(id, 0)
		fmt.Println(id)
		time.Sleep(5 * time.Millisecond)
	}
}

func TestKilledProcessLeavesAllButItsLastSecond(t *testing.T) {
	if path := os.Getenv(victimVariable); path != "" {
		victim(t, path)
		return
	}
	t.Parallel()
	path := filepath.Join(t.TempDir(), "killed.sdetrace")
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), victimVariable+"="+path)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	const old = 150
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != fmt.Sprint(old); {
		continue
	}
	time.Sleep(time.Second)
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()

	file, err := os.ReadFile(path)
	must(t, err)
	var latest uint64
	r := read(t, whole, func(_ *trace.Definitions, e *trace.Event, depth int) {
		if e.Kind == trace.Send && e.ID == latest+1 && depth == 1 {
			latest++
		}
	}, file)
	if t.Logf("messages up to %d are there", latest); latest < old || !r.Status().Incomplete {
		t.Errorf("want up to %d, and incomplete: %+v", old, r.Status())
	}
}
