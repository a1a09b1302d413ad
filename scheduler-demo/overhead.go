package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A batch is a fresh process for each variant, and some rounds in which each
// runs one slice. Batches are the independent samples, since a process keeps
// its luck with addresses for life.
const (
	roundsPerBatch = 25
	minBatches     = 5
)

// An overheadStudy times each variant against the baseline.
type overheadStudy struct {
	setup
	out, source, workloads string
	duration               time.Duration

	folder string   // temporary, for the builds and traces
	args   []string // the flags, for the children
}

func defineOverhead(flags *flag.FlagSet) func(io.Writer) error {
	o := overheadStudy{setup: defaultSetup()}
	o.forks = 2 // in a slice
	o.addFlags(flags)
	flags.StringVar(&o.out, "out", ".", "write overhead.csv in this `folder`")
	flags.DurationVar(&o.duration, "duration", time.Minute, "how long to measure, after building")
	flags.StringVar(&o.workloads, "workloads", "forkjoin,fib,cg", "which workloads to measure")
	flags.StringVar(&o.source, "source", "", "a clone of sdekit, if this `folder` cannot be found unaided")
	child := flags.String("child", "", "run slices of this `variant` on request; the command sets this for its children")
	return func(out io.Writer) error {
		if *child != "" {
			return o.serve(*child, os.Stdin, out)
		}
		flags.Visit(func(f *flag.Flag) { o.args = append(o.args, "-"+f.Name+"="+f.Value.String()) })
		ctx, stop := interruptible()
		defer stop()
		err := o.study(ctx, out, flags.Output())
		if err != nil && ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return err
	}
}

func (o *overheadStudy) study(ctx context.Context, out, progress io.Writer) error {
	chosen, err := chooseSubjects(o.workloads)
	switch {
	case err != nil:
		return err
	case o.duration <= 0:
		return errors.New("-duration must be positive")
	case o.serial != 0:
		return errors.New("-serial would hide the overhead, so this command does not take it")
	}
	scheduler, err := o.start(out)
	if err != nil {
		return err
	}
	scheduler.Close() // it only checked and described the setup
	if err := os.MkdirAll(o.out, 0o777); err != nil {
		return err
	}
	if o.folder, err = os.MkdirTemp("", "scheduler-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(o.folder)
	if err := o.build(ctx, progress); err != nil {
		return err
	}

	shares := 0
	for _, s := range chosen {
		shares += s.share
	}
	var results []overheadResult
	for _, s := range chosen {
		r, err := o.measure(ctx, s, o.duration/time.Duration(shares)*time.Duration(s.share), progress)
		if err != nil {
			return err
		}
		r.print(out, o.workers)
		results = append(results, r)
	}
	path := filepath.Join(o.out, "overhead.csv")
	if err := writeOverheads(path, results); err != nil {
		return err
	}
	fmt.Fprintf(out, "\nWrote      %s\n", path)
	return nil
}

func chooseSubjects(list string) (chosen []subject, err error) {
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
	for _, s := range subjects {
		if slices.Contains(names, s.name) {
			chosen = append(chosen, s)
			names = slices.DeleteFunc(names, func(name string) bool { return name == s.name })
		}
	}
	if len(names) > 0 || len(chosen) == 0 {
		return nil, fmt.Errorf("-workloads %q is not a list of forkjoin, fib and cg", list)
	}
	return chosen, nil
}

// measure runs batches of one workload until its time is up.
func (o *overheadStudy) measure(ctx context.Context, s subject, budget time.Duration, progress io.Writer) (overheadResult, error) {
	r := overheadResult{subject: s}
	memory, err := newSharedMemory()
	if err != nil {
		return r, err
	}
	defer memory.Close()
	const steps = 100
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(progress), progressbar.OptionSetDescription(s.name), progressbar.OptionClearOnFinish())
	for start := time.Now(); len(r.batches) < minBatches || time.Since(start) < budget; {
		b, err := o.runBatch(ctx, s, memory)
		if err != nil {
			fmt.Fprintln(progress)
			return r, err
		}
		r.batches = append(r.batches, b)
		done := min(time.Since(start).Seconds()/budget.Seconds(), float64(len(r.batches))/minBatches)
		_ = bar.Set(int(steps * min(done, 1))) // the study needs no bar
	}
	_ = bar.Finish()
	return r, nil
}

// A batch holds each variant's slices, by round.
type batch map[string][]slice

func (o *overheadStudy) runBatch(ctx context.Context, s subject, memory *os.File) (_ batch, err error) {
	var children []*child
	defer func() {
		for _, c := range children {
			err = errors.Join(err, c.finish())
		}
	}()
	for _, i := range rand.Perm(len(variants)) {
		c, err := o.startChild(ctx, s, variants[i], memory)
		if err != nil {
			return nil, err
		}
		children = append(children, c)
	}
	b := batch{}
	for round := range 1 + roundsPerBatch {
		for _, i := range rand.Perm(len(children)) {
			c := children[i]
			timed, err := c.runSlice()
			if err != nil {
				return nil, err
			}
			if round > 0 { // the first warms up
				b[c.variant] = append(b[c.variant], timed)
			}
		}
	}
	return b, nil
}
