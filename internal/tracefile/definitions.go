package tracefile

import "math"

// A Definition is an entry of a definitions chunk.
type Definition interface {
	appendFields(out []byte) (kind uint64, fields []byte)
}

const (
	processKind = iota + 1
	clockKind
	regionKind
	goroutineKind
	metricKind
	frameKind
	lossKind
	beginKind
	endKind
	heartbeatKind
	scaleKind
)

// Process identifies the writer.
type Process struct {
	Host, Program string
	PID           uint64
	Rank          int64 // negative if it has none
	Procs         uint64
}

// A Clock is one moment on three clocks. The first is when tracing started.
type Clock struct {
	Ticks        int64
	Monotonic    int64 // nanoseconds since any fixed moment
	Wall         int64 // nanoseconds since 1970
	NanosPerTick float64
}

// A Role says what a goroutine does in a region.
type Role uint64

const (
	Work Role = iota
	Wait
	Receive
	Barrier
	Tracer // it waited for the tracer
)

// A Region describes a region, flow or barrier. IDs are from 1; 0 stands for an unknown one.
type Region struct {
	ID            uint64
	Role          Role
	Library, Name string
	Labels        []Label
}

// A Label is one of a library instance's.
type Label struct{ Name, Value string }

// Goroutine gives a goroutine its name.
type Goroutine struct {
	ID   uint64
	Name string
}

// A Metric describes a counter track or a source of samples.
type Metric struct {
	ID         uint64
	Cumulative bool
	Name, Unit string
}

// A Frame is a call stack: a function, called from the stack Caller, which is lower or 0.
type Frame struct {
	ID, Caller, Line uint64
	Function, File   string
}

// A Loss counts the events that were dropped between two times.
type Loss struct {
	Events   uint64
	From, To int64
}

// Begin says that records before this time were overwritten, at least in part.
type Begin struct{ Ticks int64 }

// End makes a file complete. Records after its time do not count.
type End struct {
	Ticks  int64
	Chunks uint64 // of events, in the file
}

// A Heartbeat says that tracing went on until this time at least.
type Heartbeat struct{ Ticks int64 }

// A Scale corrects the weights of all a metric's samples. The last one counts.
type Scale struct {
	Metric uint64
	Factor float64 // infinite if nothing could be sampled
}

func (d Process) appendFields(out []byte) (uint64, []byte) {
	return processKind, appendNumbers(appendTexts(out, d.Host, d.Program), d.PID, Signed(d.Rank), d.Procs)
}

func (d Clock) appendFields(out []byte) (uint64, []byte) {
	return clockKind, appendNumbers(out, uint64(d.Ticks), uint64(d.Monotonic), Signed(d.Wall), Float(d.NanosPerTick))
}

func (d Region) appendFields(out []byte) (uint64, []byte) {
	labels := d.Labels[:min(len(d.Labels), MaxLabels)]
	out = appendTexts(appendNumbers(out, d.ID, uint64(d.Role)), d.Library, d.Name)
	out = appendNumbers(out, uint64(len(labels)))
	for _, label := range labels {
		out = appendTexts(out, label.Name, label.Value)
	}
	return regionKind, out
}

func (d Goroutine) appendFields(out []byte) (uint64, []byte) {
	return goroutineKind, appendTexts(appendNumbers(out, d.ID), d.Name)
}

func (d Metric) appendFields(out []byte) (uint64, []byte) {
	var flags uint64
	if d.Cumulative {
		flags = 1
	}
	return metricKind, appendTexts(appendNumbers(out, d.ID, flags), d.Name, d.Unit)
}

func (d Frame) appendFields(out []byte) (uint64, []byte) {
	return frameKind, appendTexts(appendNumbers(out, d.ID, d.Caller, d.Line), d.Function, d.File)
}

func (d Loss) appendFields(out []byte) (uint64, []byte) {
	return lossKind, appendNumbers(out, d.Events, uint64(d.From), uint64(d.To))
}

func (d Begin) appendFields(out []byte) (uint64, []byte) {
	return beginKind, appendNumbers(out, uint64(d.Ticks))
}

func (d End) appendFields(out []byte) (uint64, []byte) {
	return endKind, appendNumbers(out, uint64(d.Ticks), d.Chunks)
}

func (d Heartbeat) appendFields(out []byte) (uint64, []byte) {
	return heartbeatKind, appendNumbers(out, uint64(d.Ticks))
}

func (d Scale) appendFields(out []byte) (uint64, []byte) {
	return scaleKind, appendNumbers(out, d.Metric, Float(d.Factor))
}

// AppendDefinitions appends as many chunks as the definitions need.
func AppendDefinitions(out []byte, definitions ...Definition) []byte {
	var body, fields []byte
	for i, d := range definitions {
		var kind uint64
		kind, fields = d.appendFields(fields[:0])
		body = append(appendNumbers(body, kind, uint64(len(fields))), fields...)
		if len(body) > MaxPart/2 || i == len(definitions)-1 {
			out = AppendChunk(out, Header{Kind: DefinitionsChunk, Flags: Essential}, nil, body)
			body = body[:0]
		}
	}
	return out
}

// ParseDefinitions decodes a chunk's body. It skips unknown kinds and fields.
func ParseDefinitions(body []byte) (definitions []Definition, err error) {
	in := scanner{data: body}
	for in.more() {
		kind := in.number()
		fields := scanner{data: in.bytes(MaxPart)}
		if d := parseDefinition(kind, &fields); fields.failed {
			in.fail()
		} else if d != nil {
			definitions = append(definitions, d)
		}
	}
	return definitions, in.err()
}

func parseDefinition(kind uint64, in *scanner) Definition {
	switch kind {
	case processKind:
		return Process{in.text(), in.text(), in.upTo(math.MaxUint32), in.signed(), in.upTo(math.MaxInt32)}
	case clockKind:
		return Clock{in.ticks(), in.ticks(), in.signed(), ToFloat(in.number())}
	case regionKind:
		d := Region{ID: in.number(), Role: Role(in.number()), Library: in.text(), Name: in.text()}
		for range in.upTo(MaxLabels) {
			d.Labels = append(d.Labels, Label{in.text(), in.text()})
		}
		return d
	case goroutineKind:
		return Goroutine{in.number(), in.text()}
	case metricKind:
		return Metric{in.number(), in.number()&1 != 0, in.text(), in.text()}
	case frameKind:
		return Frame{in.number(), in.number(), in.upTo(math.MaxInt32), in.text(), in.text()}
	case lossKind:
		return Loss{in.upTo(MaxTicks), in.ticks(), in.ticks()}
	case beginKind:
		return Begin{in.ticks()}
	case endKind:
		return End{in.ticks(), in.number()}
	case heartbeatKind:
		return Heartbeat{in.ticks()}
	case scaleKind:
		return Scale{in.number(), ToFloat(in.number())}
	}
	return nil
}
