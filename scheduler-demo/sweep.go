package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"

	"github.com/schollz/progressbar/v3"

	"github.com/sdekit/sdekit/papi"
)

// sweepLengths are closer together around the default fork's 20 tasks, where the curves turn.
var sweepLengths = []int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512}

const maxRepeats = 1000

// A sweep runs one workload at each length of the workers' queues.
type sweep struct {
	setup
	dir     string
	repeats int
	plots   []plot

	absent  map[string]string // why an event cannot be counted
	samples []sample          // in the order measured
}

// A sample is one run.
type sample struct {
	queueLen, repeat int
	values           map[string]papi.Value // by event
}

func defineSweep(flags *flag.FlagSet) func(io.Writer) error {
	s := sweep{setup: defaultSetup(), plots: sweepPlots}
	s.queueLen, s.forks = 0, 100
	s.addFlags(flags)
	flags.StringVar(&s.dir, "out", "sweep", "write the CSV file and the plots to this `folder`")
	flags.IntVar(&s.repeats, "repeats", 5, "runs at each length")
	return func(out io.Writer) error {
		ctx, stop := interruptible()
		defer stop()
		return s.study(ctx, out, os.Stderr)
	}
}

// study measures until it is done or ctx ends, and reports whatever it has by then.
func (s *sweep) study(ctx context.Context, out, progress io.Writer) error {
	if s.repeats < 1 || s.repeats > maxRepeats {
		return fmt.Errorf("-repeats must be between 1 and %d", maxRepeats)
	}
	// The first run finds mistakes in the flags, and pays for the heap's growth.
	if _, err := s.measure(sweepLengths[len(sweepLengths)-1], nil); err != nil {
		return err
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return fmt.Errorf("-out: %w", err)
	}
	fmt.Fprintf(out, "Workload   %s\nScheduler  %s\n", s.describe(), s.describeScheduler())
	err := s.collect(ctx, progress)
	if len(s.samples) == 0 {
		return err
	}
	plots, plotErr := s.writePlots() // first, since printing to a closed pipe ends the program
	err = errors.Join(err, plotErr, s.printSummary(out))
	fmt.Fprintf(out, "\nWrote      %s\n", strings.Join(append([]string{s.csvPath()}, plots...), "\n           "))
	return err
}

// collect shuffles the lengths anew in each repeat, so that a drift in the
// machine's speed does not look like an effect of length.
func (s *sweep) collect(ctx context.Context, progress io.Writer) error {
	events := s.countable()
	bar := progressbar.NewOptions(s.planned(), progressbar.OptionSetWriter(progress), progressbar.OptionShowCount(),
		progressbar.OptionSetDescription("Sweeping"), progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetWidth(30))
	defer fmt.Fprintln(progress)
	for repeat := 1; repeat <= s.repeats; repeat++ {
		for _, i := range rand.Perm(len(sweepLengths)) {
			if ctx.Err() != nil {
				return fmt.Errorf("interrupted after %d of %d runs", len(s.samples), s.planned())
			}
			values, err := s.measure(sweepLengths[i], events)
			if err != nil {
				return err
			}
			s.samples = append(s.samples, sample{sweepLengths[i], repeat, values})
			if err := s.writeCSV(); err != nil { // each time, so that even a kill loses only one run
				return err
			}
			_ = bar.Add(1) // a closed terminal should not end the study
		}
	}
	return nil
}

func (s *sweep) planned() int { return s.repeats * len(sweepLengths) }

// countable returns the plots' events that can be counted here, and notes why the others cannot.
func (s *sweep) countable() (events []string) {
	s.absent = map[string]string{}
	for _, c := range s.curves() {
		if why := c.whyAbsent(); why != "" {
			s.absent[c.event] = why
		} else if c.event != wallTime {
			events = append(events, c.event)
		}
	}
	return events
}

// measure runs the workload once, on a scheduler of its own.
func (s *sweep) measure(queueLen int, events []string) (map[string]papi.Value, error) {
	one := s.setup
	one.queueLen = queueLen
	scheduler, err := one.start(io.Discard)
	if err != nil {
		return nil, err
	}
	defer scheduler.Close()
	runtime.GC() // the previous run's data is not this one's cost

	values, elapsed, err := measure(events, func() error { return one.run(scheduler) })
	values[wallTime] = papi.FloatValue(elapsed.Seconds(), papi.Cumulative)
	return values, err
}

func (s *sweep) describeScheduler() string {
	topology, origin, _ := chooseTopology(s.topology) // measure has checked it
	return fmt.Sprintf("%d workers on %d CPUs, topology %v (%s)", s.workers, runtime.GOMAXPROCS(0), topology, origin)
}
