//go:build linux && (amd64 || arm64)

package ebpf

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/stacks"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
)

// napFor returns how long it was away, which on a busy machine is longer than asked.
//
//go:noinline
func napFor(d time.Duration) time.Duration {
	began := time.Now()
	sleepInKernel(d)
	return time.Since(began)
}

//go:noinline
func longNap() time.Duration { return napFor(30 * time.Millisecond) }

//go:noinline
func shortNap() time.Duration { return napFor(10 * time.Millisecond) }

//go:noinline
func neverWoken(fd int) { _, _ = unix.Read(fd, make([]byte, 1)) } // any end will do

// timeUnder adds up the samples that have all of the functions on their path.
func timeUnder(p *profile.Profile, functions ...string) (sum time.Duration) {
	for _, s := range p.Sample {
		var path []string
		for _, location := range s.Location {
			for _, line := range location.Line {
				path = append(path, line.Function.Name)
			}
		}
		if !slices.ContainsFunc(functions, func(name string) bool { return !strings.Contains(strings.Join(path, " ")+" ", name+" ") }) {
			sum += time.Duration(s.Value[0])
		}
	}
	return sum
}

func TestOffCPUTimeByCallPath(t *testing.T) {
	needEBPF(t)
	var pipe [2]int
	check(t, unix.Pipe2(pipe[:], unix.O_CLOEXEC))
	defer unix.Close(pipe[1])
	before := loadedBy(os.Getpid())
	s, err := sampler.Start(sampler.Every("ebpf:::off-cpu", 1))
	check(t, err)
	go func() {
		defer unix.Close(pipe[0])
		neverWoken(pipe[0])
	}()
	var long, short time.Duration
	for range 10 {
		long, short = long+longNap(), short+shortNap()
	}
	check(t, s.Stop())
	p := s.Profile()
	for caller, want := range map[string]time.Duration{"longNap": long, "shortNap": short} {
		// RawSyscall6 calls a function without a frame.
		got := timeUnder(p, caller, "syscall.RawSyscall6")
		if t.Logf("%s: %v of %v", caller, got, want); got < want*3/4 || got > want {
			t.Errorf("that is wrong in:\n%v", p)
		}
	}
	if got := timeUnder(p, "neverWoken"); got < (long+short)/2 {
		t.Errorf("a wait that never ended has %v", got)
	}
	if after := loadedBy(os.Getpid()); len(after) > len(before) {
		t.Errorf("%v are still loaded", after)
	}
}

func TestOtherEventsHaveNoStacks(t *testing.T) {
	for event, class := range map[string]error{"ebpf:::syscalls": papi.ErrUnsupported, "ebpf:::on-cpu": papi.ErrUnknownEvent} {
		if _, err := sampler.Start(sampler.Every(event, 1)); !errors.Is(err, class) {
			t.Errorf("%s gave %v", event, err)
		}
	}
}

type sampleCounter struct {
	stacks.Sink
	n int
}

func (c *sampleCounter) Sample(*stacks.Sample) { c.n++ }

func FuzzWaitRecords(f *testing.F) {
	f.Add(make([]byte, 8*departureWords+16), make([]byte, 8*waitWords))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var samples sampleCounter
		p := waitPairer{sink: &samples, departures: map[int64]*stacks.Sample{}}
		p.take(first)
		p.take(second)
		if p.take(second); samples.n > 1 {
			t.Error("a wait ended twice")
		}
	})
}
