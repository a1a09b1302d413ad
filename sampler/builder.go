package sampler

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/calltree"
	"github.com/sdekit/sdekit/internal/identity"
	"github.com/sdekit/sdekit/internal/symbols"
)

// Nodes that stand for no function.
const (
	nodeTruncated       = "(truncated)"
	nodeKernel          = "(kernel)"
	nodeUnknown         = "(unknown)"
	nodeOther           = "(other)"
	nodeLost            = "(lost samples)"
	nodeUnsampled       = "(unsampled)"
	nodeUnsampledKernel = "(unsampled kernel time)"
)

// A tree has some of them as addresses that no code has.
const (
	pcUnknown = iota
	pcTruncated
	pcKernel
	firstRealPC = 4096
)

var nodeAt = [...]string{pcUnknown: nodeUnknown, pcTruncated: nodeTruncated, pcKernel: nodeKernel}

// The labels that the sampler adds.
const (
	labelHost    = "host"
	labelProcess = "process"
	labelRank    = "rank"
	labelRegion  = "region"
	labelThread  = "thread"
)

// A builder makes a profile, one sample type after another.
type builder struct {
	profile profile.Profile
	self    identity.Process
	process int // of the samples that name none; 0 for unknown

	functions map[symbols.Line]*profile.Function // by name and file
	named     map[string]*profile.Location
	mappings  map[string]*profile.Mapping
	own       map[ownKey]ownLocation
	ownSpace  symbols.Space
}

func newBuilder(self identity.Process) *builder {
	return &builder{
		self: self, functions: map[symbols.Line]*profile.Function{},
		named: map[string]*profile.Location{}, mappings: map[string]*profile.Mapping{}, own: map[ownKey]ownLocation{},
	}
}

func (b *builder) note(format string, args ...any) {
	b.profile.Comments = append(b.profile.Comments, fmt.Sprintf(format, args...))
}

// addType begins a sample type, which is of this process until told otherwise.
func (b *builder) addType(name, unit string) {
	b.process = b.self.PID
	b.profile.SampleType = append(b.profile.SampleType, &profile.ValueType{Type: name, Unit: unit})
}

// pprofUnit returns the unit in which the paths' amounts are written, as pprof
// has whole numbers only, and how many of those make one of the event's. An
// event that isFloat is taken to have fractions even if the paths have none.
func pprofUnit(unit string, paths []calltree.Path, isFloat bool) (name string, scale float64) {
	var fractional float64
	for _, path := range paths {
		fractional += math.Abs(path.Float)
	}
	switch {
	case unit == "s":
		return "nanoseconds", 1e9
	case unit == "By":
		return "bytes", 1
	case fractional == 0 && !isFloat || fractional > math.MaxInt64/2e6:
		return cmp.Or(unit, "count"), 1
	case unit == "":
		return "millionths", 1e6
	default:
		return "micro" + unit, 1e6
	}
}

func whole(x float64) int64 { return int64(math.Round(max(min(x, 1<<62), -1<<62))) }

// pprof spells out every path, so a small tree of deep ones can make a huge
// profile. Past this many calls, lighter paths keep only their innermost.
const (
	maxWrittenCalls = 2 << 20
	shortenedCalls  = 16
)

func weight(p calltree.Path) float64 { return math.Abs(float64(p.Int) + p.Float) }

// addPaths adds samples of the latest type.
func (b *builder) addPaths(paths []calltree.Path, scale float64, locations func(pcs []uint64) []*profile.Location) {
	var pcs []uint64
	var fractional, roundedOff float64
	written, shortened := 0, 0
	slices.SortFunc(paths, func(a, b calltree.Path) int { return cmp.Compare(weight(b), weight(a)) })
	for _, path := range paths {
		fractional += math.Abs(path.Float * scale)
		roundedOff += math.Abs(path.Float*scale - float64(whole(path.Float*scale)))
		value := path.Int + whole(path.Float)
		if scale != 1 {
			value = whole((float64(path.Int) + path.Float) * scale)
		}
		pcs = path.AppendPCs(pcs[:0])
		if written += len(pcs); written > maxWrittenCalls && len(pcs) > shortenedCalls {
			pcs = append(pcs[:shortenedCalls], pcTruncated)
			shortened++
		}
		stack, context := locations(pcs), path.Context
		if context == nil {
			stack, context = slices.Insert(stack, 0, b.namedLocation(nodeOther)), new(calltree.Context)
		}
		b.addSample(stack, value, b.labels(context))
	}
	latest := b.profile.SampleType[len(b.profile.SampleType)-1]
	if shortened > 0 {
		b.note("%s: to bound the profile's size, its %d lightest deep paths are truncated", latest.Type, shortened)
	}
	if roundedOff > fractional/100 {
		b.note("%s: writing whole %s changed its fractional amounts by %.0f%%", latest.Type, latest.Unit, 100*roundedOff/fractional)
	}
}

// addNode adds a value of the latest type that belongs to no call path.
func (b *builder) addNode(name string, value float64) {
	if whole(value) != 0 {
		b.addSample([]*profile.Location{b.namedLocation(name)}, whole(value), b.labels(new(calltree.Context)))
	}
}

func (b *builder) addSample(stack []*profile.Location, value int64, labels map[string][]string) {
	values := make([]int64, len(b.profile.SampleType))
	values[len(values)-1] = value
	b.profile.Sample = append(b.profile.Sample, &profile.Sample{Location: stack, Value: values, Label: labels})
}

func (b *builder) labels(c *calltree.Context) map[string][]string {
	labels := map[string][]string{}
	set := func(name, value string) {
		if value != "" {
			labels[name] = []string{value}
		}
	}
	for _, label := range c.Labels {
		switch label.Name {
		case labelHost, labelProcess, labelRank, labelRegion, labelThread:
			set("event."+label.Name, label.Value)
		default:
			set(label.Name, label.Value)
		}
	}
	set(labelHost, b.self.Host)
	if b.self.Rank >= 0 {
		set(labelRank, strconv.Itoa(b.self.Rank))
	}
	set(labelRegion, strings.Join(c.Region.Names(), " > "))
	for name, id := range map[string]int{labelProcess: cmp.Or(c.Process, b.process), labelThread: c.Thread} {
		if id != 0 {
			set(name, strconv.Itoa(id))
		}
	}
	return labels
}

func (b *builder) finish() *profile.Profile {
	b.ownSpace.Close()
	p := &b.profile
	for _, sample := range p.Sample {
		sample.Value = append(sample.Value, make([]int64, len(p.SampleType)-len(sample.Value))...)
	}
	if len(p.SampleType) == 0 {
		b.addType("(nothing sampled)", "count") // pprof would not even show the comments that say why
	}
	p.DefaultSampleType = p.SampleType[0].Type
	// Profiles cannot be merged or compared without one.
	p.PeriodType = &profile.ValueType{Type: p.SampleType[0].Type, Unit: p.SampleType[0].Unit}
	return p
}
