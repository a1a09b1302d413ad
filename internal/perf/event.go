// Package perf counts events with Linux's perf_event_open.
//
// [Resolve] turns a name into an inert [Event], [Event.Probe] finds out whether
// and how this process may count it, and a [Set] counts several. Code that
// opens events for other ends builds on Event.Attr, Open, EachThread and Ring,
// which exist on Linux only. Elsewhere names resolve and nothing can be counted.
package perf

// An Event says what to count. It holds no kernel resource.
type Event struct {
	Name  string
	Help  string
	Unit  string  // of a count times Scale
	Scale float64 // 0 for a plain count
	Mode  Mode

	// Encodings has one element, or on a hybrid processor one for each kind of
	// core. The event is their sum.
	Encodings []Encoding

	nature   nature
	modified bool // its name, not Probe, chose Mode
}

// An Encoding is an event as one performance monitoring unit (PMU) knows it.
type Encoding struct {
	Type   uint32
	Config [3]uint64
	CPUs   []int // where it can count; nil for everywhere
}

// A Mode is the processor's privilege levels that an event counts in.
type Mode uint8

// The modes. UserMode and KernelMode are the modifiers u and k.
const (
	AllModes Mode = iota
	UserMode
	KernelMode
)

// nature sorts events by how the kernel treats them.
type nature uint8

const (
	software   nature = iota
	clock             // counts all modes, whichever is asked for
	inKernel          // happens in kernel mode, so it reads 0 in user mode
	hardware          // competes for the processor's counters
	device            // belongs to some other PMU
	systemWide        // belongs to a PMU that cannot tell tasks apart
)

// Values of perf_event_attr.type, which x/sys has for Linux only.
const (
	typeHardware   = 0
	typeSoftware   = 1
	typeTracepoint = 2
	typeCache      = 3
	typeRaw        = 4
)

// UserOnly reports whether the event's counts leave out kernel mode.
func (e Event) UserOnly() bool { return e.Mode == UserMode && e.nature != clock }

// Hardware reports whether the processor's own PMU counts the event.
func (e Event) Hardware() bool { return e.nature == hardware }

func (e Event) is(typ uint32, config uint64) bool {
	return e.Encodings[0].Type == typ && e.Encodings[0].Config[0] == config
}

// pmu identifies the PMU that counts the encoding. Software events and
// tracepoints share one, since they are always counted together.
func (e Encoding) pmu() uint32 {
	switch e.Type {
	case typeHardware, typeCache:
		if extended := uint32(e.Config[0] >> pmuShift); extended != 0 {
			return extended
		}
		return typeRaw
	case typeTracepoint:
		return typeSoftware
	default:
		return e.Type
	}
}
