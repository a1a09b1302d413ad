package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/query"
)

// A profileInput is the flags that choose a part of a profile.
type profileInput struct {
	metric, locations string
	reduction         *profile.Reduction
	loading           load.Options
}

// newProfileInput gives cmd the flags --metric and --locations, and those of reduction.
func newProfileInput(cmd *cobra.Command) *profileInput {
	in := &profileInput{reduction: newReduction(cmd)}
	cmd.Flags().StringVarP(&in.metric, "metric", "m", "", "a metric's `NAME`, or a formula such as 'instructions / cycles' (default: time)")
	cmd.Flags().StringVarP(&in.locations, "locations", "l", "", "use only the locations that `EXPR` selects, such as 'rank(0-7).thread(0)'")
	return in
}

// newReduction gives cmd the flags that leave contexts out.
func newReduction(cmd *cobra.Command) *profile.Reduction {
	r, flags := new(profile.Reduction), cmd.Flags()
	flags.Var((*percent)(&r.MinShare), "min-share", "fold contexts under this share of the whole into their callers")
	flags.Var((*percent)(&r.MinParentShare), "min-parent-share", "fold contexts under this share of their parent into it")
	flags.Var((*limit)(&r.MaxDepth), "max-depth", "fold contexts deeper than N into their callers")
	flags.StringSliceVar(&r.Internals, "hide-internals", nil, "keep only the calls into a `LIBRARY`: go, mpi, openmp, cuda, or a pattern")
	flags.StringArrayVar(&r.Keep, "keep", nil, "keep only the frames that fit `GLOB`; repeatable")
	flags.StringArrayVar(&r.Drop, "drop", nil, "fold the frames that fit `GLOB` into their callers; repeatable")
	flags.BoolVar(&r.NeedLines, "need-lines", false, "fold frames with no source line into their callers")
	flags.BoolVar(&r.NoCallSites, "no-call-sites", false, "leave out the lines that calls are made from")
	return r
}

// functionsOnly charges loops and lines to their functions, unless the flag --lines is given.
func (in *profileInput) functionsOnly(cmd *cobra.Command) *profileInput {
	cmd.Flags().BoolVar(&in.loading.Lines, "lines", false, "keep loops and lines apart from their functions, where the profile has them")
	cmd.PreRun = func(*cobra.Command, []string) { in.reduction.FunctionsOnly = !in.loading.Lines }
	return in
}

// A chosenProfile is a profile with the flags applied. It must be closed.
type chosenProfile struct {
	profile.Source
	io.Closer
	measure   profile.Measure
	locations []int32 // nil for all
}

// open reads some files as one profile, and prints its notes.
func (in *profileInput) open(cmd *cobra.Command, paths ...string) (*chosenProfile, error) {
	p, err := in.read(paths...)
	if err == nil {
		p.printNotes(cmd)
	}
	return p, err
}

// read is open without the notes, and is safe for concurrent use.
func (in *profileInput) read(paths ...string) (*chosenProfile, error) {
	opened, err := in.loading.Profile(paths...)
	if err != nil {
		return nil, err
	}
	p := &chosenProfile{Source: opened, Closer: opened}
	if err = in.apply(p); err != nil {
		if len(paths) == 1 {
			err = fmt.Errorf("%s: %w", paths[0], err)
		}
		return nil, errors.Join(err, opened.Close())
	}
	return p, nil
}

func (in *profileInput) apply(p *chosenProfile) (err error) {
	if p.measure, err = p.Shape().Measure(in.metric); err != nil {
		return err
	}
	if p.locations, err = query.Locations(in.locations, p.Shape()); err != nil {
		return err
	}
	r := *in.reduction
	if r.Locations = p.locations; !p.measure.Derived() { // shares of a ratio mean nothing
		r.Metric = in.metric
	}
	p.Source, err = profile.Reduce(p.Source, r)
	return err
}

func (p *chosenProfile) printNotes(cmd *cobra.Command) {
	for _, text := range p.Shape().Notes {
		note(cmd, "%s", text)
	}
}

// A viewer is [profile.Flat], [profile.TopDown] or the like.
type viewer func(profile.Source, profile.Measure, []int32) (*profile.View, error)

// view reads some files as one profile, and keeps only a view of it.
func (in *profileInput) view(cmd *cobra.Command, of viewer, paths ...string) (*profile.View, error) {
	p, err := in.open(cmd, paths...)
	if err != nil {
		return nil, err
	}
	return p.view(of)
}

// view closes p.
func (p *chosenProfile) view(of viewer) (*profile.View, error) {
	v, err := of(p.Source, p.measure, p.locations)
	return v, errors.Join(err, p.Close())
}

// needProfiles checks a command's arguments.
func needProfiles(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(cmd, "name a profile, a trace or a store")
	}
	return nil
}

// A percent is a flag that takes "5" or "5%", and holds 0.05.
type percent float64

func (p *percent) Set(text string) error {
	x, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "%")), 64)
	if err != nil || !(x >= 0 && x < 1e9) {
		return errors.New("give a percentage, such as 5 or 0.5%")
	}
	*p = percent(x / 100)
	return nil
}

func (p *percent) String() string { return strconv.FormatFloat(float64(*p)*100, 'g', 10, 64) }
func (*percent) Type() string     { return "PERCENT" }

// A limit is a flag that takes a count, where 0 is no limit.
type limit int

func (l *limit) Set(text string) error {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return errors.New("give a whole number, or 0 for no limit")
	}
	*l = limit(n)
	return nil
}

func (l *limit) String() string { return strconv.Itoa(int(*l)) }
func (*limit) Type() string     { return "N" }
