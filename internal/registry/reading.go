package registry

import (
	"errors"
	"fmt"
	"math"

	"github.com/sdekit/sdekit/internal/hist"
)

var (
	// ErrUndeclared is the value of an optional event that does not exist.
	ErrUndeclared = fmt.Errorf("%w: it is not declared yet", ErrNoValue)
	errNoSource   = fmt.Errorf("%w: no open library has a source that matches", ErrNoValue)
	// ErrEmpty is a statistic of nothing.
	ErrEmpty = fmt.Errorf("%w: nothing was recorded", ErrNoValue)
)

// A Reading is the state of a view at one time. The zero Reading is the
// beginning of time.
type Reading struct {
	spec *Spec
	Total
	histogram   *hist.Histogram
	members     []Reading
	collections []Collection
	lossy       bool
}

// Read reads the view. It may run callbacks.
func (v *View) Read(pass *Pass) Reading {
	if v.boundWith != nil {
		pass.prefetch(*v.boundWith)
	}
	p := v.currentPlan()
	r := Reading{spec: p.spec, lossy: p.lossy}
	switch {
	case p.spec == nil:
		r.Err = ErrUndeclared
	case p.spec.Form == FormGroup:
		r.members = make([]Reading, len(p.members))
		for i, member := range p.members {
			r.members[i] = member.Read(pass)
		}
	case v.private != nil:
		v.readPrivate(&r)
	default:
		p.read(&r, pass)
	}
	return r
}

func (p *plan) read(r *Reading, pass *Pass) {
	switch {
	case p.spec.Form == FormRecorder:
		r.histogram = p.histogram()
	case p.spec.Form.Scalar():
		r.Total = totalOf(p.total(pass))
	default:
		r.collections = p.collections()
	}
}

func (v *View) readPrivate(r *Reading) {
	switch form := r.spec.Form; {
	case !form.Push():
		r.Err = notPushed(form)
	case form == FormRecorder:
		r.histogram = emptyHistogram()
		if recorder := v.private.recorder.Load(); recorder != nil {
			recorder.AddTo(r.histogram)
		}
	default:
		r.Total = v.private.total()
	}
}

func notPushed(form Form) error {
	return fmt.Errorf("%w: a %v does not tell which goroutine changed it; count it in papi.Process scope, or have the library use a Counter or Recorder",
		ErrScope, form)
}

// CheckPrivate returns an [ErrScope] if the event cannot be counted per goroutine.
func (v *View) CheckPrivate() error {
	p := v.currentPlan()
	for _, member := range p.members {
		if err := member.CheckPrivate(); err != nil {
			return err
		}
	}
	if p.spec != nil && p.spec.Form != FormGroup && !p.spec.Form.Push() {
		return notPushed(p.spec.Form)
	}
	return nil
}

// Histogram returns a recorder's values, and nil for any other event.
func (r *Reading) Histogram() *hist.Histogram { return r.histogram }

// Release lets the memory of a reading that is no longer needed be used again.
func (r *Reading) Release() {
	if r.histogram != nil {
		histograms.Put(r.histogram)
		r.histogram = nil
	}
}

// A Statistic picks one number from many values. The zero Statistic is the event itself.
type Statistic struct {
	Kind     StatisticKind
	Quantile float64
}

// A StatisticKind is a family of statistics.
type StatisticKind uint8

const (
	NoStatistic StatisticKind = iota
	StatCount
	StatSum
	StatQuantile
)

// CheckStatistic says why the event cannot be read by that statistic, if it cannot.
func (s *Spec) CheckStatistic(stat Statistic) error {
	switch {
	case s.Form.Scalar() && stat.Kind != NoStatistic:
		return fmt.Errorf("a %v is one number and has no statistics; leave out the suffix", s.Form)
	case s.Form == FormCountingSet && stat.Kind == StatQuantile:
		return errors.New("a counting set has only :CNT, its keys, and :SUM, its counts")
	case (s.Form == FormRecorder || s.Form == FormSeries) && stat.Kind == NoStatistic:
		return fmt.Errorf("a %v is read by statistic; add :CNT, :SUM, :MIN, :MED, :MAX or a percentile such as :P99", s.Form)
	}
	return nil
}

// A Collection is the data of a series or a counting set.
type Collection interface {
	// Statistic covers all the collections, which have the receiver's type.
	Statistic(all []Collection, stat Statistic) Result
}

// A Result is a number for a reader, with times in seconds.
type Result struct {
	Number
	Cumulative bool
	Incomplete bool
	Accuracy   hist.Accuracy
	Err        error
}

// Since returns what happened between base and r, two readings of one view.
func (r *Reading) Since(base *Reading, stat Statistic) Result {
	result := r.since(base, stat)
	result.Incomplete = result.Incomplete || r.lossy
	return result
}

func (r *Reading) since(base *Reading, stat Statistic) Result {
	if r.Err != nil {
		return Result{Err: r.Err}
	}
	if err := r.spec.CheckStatistic(stat); err != nil {
		return Result{Err: err}
	}
	if base.spec != r.spec {
		base = &Reading{} // it was declared since
	}
	switch {
	case r.members != nil:
		return r.groupSince(base)
	case r.histogram != nil:
		return HistogramStatistic(r.histogram, base.histogram, stat)
	case !r.spec.Form.Scalar() && len(r.collections) == 0:
		return Result{Err: errNoSource}
	case !r.spec.Form.Scalar():
		return r.collections[0].Statistic(r.collections, stat)
	}
	var result Result
	result.setNumber(r.spec, r.Number, r.Gaps, base)
	return result
}

func (r *Result) setNumber(spec *Spec, n Number, gaps uint32, base *Reading) {
	if r.Cumulative = spec.Cumulative; r.Cumulative {
		if base.Err != nil {
			r.Err = fmt.Errorf("at the start of the interval, %w", base.Err)
		}
		n, r.Incomplete = n.minus(base.Number), gaps != base.Gaps
	}
	r.Number = Scalar{duration: spec.duration}.InUnit(n)
}

// ReadNumber is Read and Since in one step, for a view of the process whose
// sources are single numbers. It sets a zero result, or reports false.
func (v *View) ReadNumber(base *Reading, pass *Pass, result *Result) bool {
	if v.boundWith != nil {
		pass.prefetch(*v.boundWith)
	}
	p := v.currentPlan()
	if p.spec != base.spec || p.spec == nil || p.members != nil || p.lossy || v.private != nil || !p.spec.Form.Scalar() {
		return false
	}
	if n, gaps, err := p.total(pass); err != nil {
		result.Err = err
	} else {
		result.setNumber(p.spec, n, gaps, base)
	}
	return true
}

// InUnit returns a duration in seconds, and any other number as it is.
func (s Scalar) InUnit(n Number) Number {
	if s.duration {
		return Number{Float: n.Float64() / 1e9}
	}
	return n
}

func (r *Reading) groupSince(base *Reading) Result {
	group := Result{Cumulative: r.spec.Cumulative}
	for i := range r.members {
		memberBase := &Reading{}
		if base.members != nil {
			memberBase = &base.members[i]
		}
		member := r.members[i].Since(memberBase, Statistic{})
		switch {
		case member.Err != nil:
			return Result{Err: fmt.Errorf("member %q: %w", r.spec.Members[i], member.Err)}
		case i == 0:
			group.Number = member.Number
		default:
			group.Number = r.spec.Combine.apply(group.Number, member.Number)
		}
		group.Incomplete = group.Incomplete || member.Incomplete
	}
	return group
}

// HistogramStatistic returns a statistic of the values that came after base, which may be nil.
func HistogramStatistic(h, base *hist.Histogram, stat Statistic) Result {
	earlierSum := 0.0
	if base != nil && base.Count > 0 {
		earlierSum = base.Sum
		interval := emptyHistogram()
		defer histograms.Put(interval)
		interval.Add(h)
		interval.Subtract(base)
		h = interval
	}
	switch {
	case stat.Kind == StatCount:
		return Result{Number: Number{Int: int64(h.Count)}, Cumulative: true}
	case stat.Kind == StatSum && (math.IsNaN(h.Sum) || math.IsInf(h.Sum, 0)):
		return Result{Err: errors.New("its sum is beyond the range of a float64")}
	case stat.Kind == StatSum && h.DwarfedBy(earlierSum):
		// The interval's values were lost in rounding the far larger sum before it.
		return Result{Number: Number{Float: h.Sum}, Cumulative: true, Accuracy: hist.Unbounded}
	case stat.Kind == StatSum:
		return Result{Number: Number{Float: h.Sum}, Cumulative: true}
	case h.Count == 0:
		return Result{Err: ErrEmpty}
	}
	x, accuracy := h.Quantile(stat.Quantile)
	return Result{Number: Number{Float: x}, Accuracy: accuracy}
}
