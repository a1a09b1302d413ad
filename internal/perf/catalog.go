package perf

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A catalog knows the events of one machine.
type catalog struct {
	pmus    func() []pmu
	tracefs []fs.FS // the places where it may be mounted
}

var host = newCatalog(os.DirFS("/sys/bus/event_source/devices"),
	os.DirFS("/sys/kernel/tracing"), os.DirFS("/sys/kernel/debug/tracing"))

func newCatalog(devices fs.FS, tracefs ...fs.FS) *catalog {
	return &catalog{pmus: sync.OnceValue(func() []pmu { return readPMUs(devices) }), tracefs: tracefs}
}

// Resolve returns the event that a name stands for on this machine. Names are
// those of perf list, in any letter case, or PAPI's presets. Errors are [*Error].
func Resolve(name string) (Event, error) { return host.resolve(name) }

// A Listed event is one that has a name on this machine.
type Listed struct {
	Name, Unit, Help string
	Err              error // why this process cannot count it
}

// List describes the generic events, the presets, and the events that the
// machine's PMUs and tracefs name.
func List() []Listed {
	var list []Listed
	for _, name := range host.names() {
		event, err := Resolve(name)
		if err == nil {
			_, err = newPlan(Process, []Event{event})
		}
		list = append(list, Listed{name, event.Unit, event.Help, err})
	}
	// Closing a tracepoint takes milliseconds and there are thousands, so a
	// software event that needs the same privilege is tried in their place.
	refusals := map[nature]error{}
	for _, name := range host.tracepointNames() {
		nature := tracepointNature(name)
		if _, tried := refusals[nature]; !tried {
			_, refusals[nature] = dummy(nature).Probe()
		}
		list = append(list, Listed{name, "", tracepointHelp, renamed(refusals[nature], name)})
	}
	return list
}

// dummy returns an event that counts nothing.
func dummy(nature nature) Event {
	return Event{Name: "dummy", nature: nature, Encodings: []Encoding{{Type: typeSoftware, Config: [3]uint64{dummyConfig}}}}
}

// names returns the name of everything but the tracepoints.
func (c *catalog) names() []string {
	var names []string
	for _, g := range generics() {
		names = slices.AppendSeq(names, strings.FieldsSeq(g.names))
	}
	for _, p := range presets {
		if p.same {
			names = append(names, p.name)
		}
	}
	for _, p := range c.pmus() {
		for _, event := range p.eventNames() {
			names = append(names, p.name+"/"+event+"/")
		}
	}
	return names
}

func (c *catalog) cores() []pmu {
	return slices.DeleteFunc(slices.Clone(c.pmus()), func(p pmu) bool { return p.nature != hardware })
}

func (c *catalog) resolve(name string) (Event, error) {
	base, modifiers := cutModifiers(name)
	event, err := c.find(base)
	if err == nil {
		err = event.modify(modifiers)
	}
	if err != nil {
		return Event{}, err.about(name)
	}
	event.Name = name
	return event, nil
}

// cutModifiers splits "cycles:u", "cpu/event=1/u" or "sched:sched_switch:k".
func cutModifiers(name string) (base, modifiers string) {
	if strings.Count(name, "/") == 2 {
		end := strings.LastIndex(name, "/") + 1
		return name[:end], strings.TrimPrefix(name[end:], ":")
	}
	colon := strings.LastIndex(name, ":")
	if colon < 0 {
		return name, ""
	}
	base, modifiers = name[:colon], name[colon+1:]
	_, isGeneric := findGeneric(base)
	if isGeneric || strings.Contains(base, ":") || len(modifiers) <= len("uk") {
		return base, modifiers
	}
	return name, "" // a tracepoint
}

func (e *Event) modify(modifiers string) *Error {
	switch strings.ToLower(modifiers) {
	case "", "uk", "ku":
	case "u":
		if e.nature == inKernel {
			return unsupported("it happens in kernel mode, so in user mode it would always read 0", "leave out the modifier")
		}
		e.Mode = UserMode
	case "k":
		e.Mode = KernelMode
	default:
		return badName("the modifiers are u and k, not %q", modifiers)
	}
	e.modified = e.Mode != AllModes
	return nil
}

func (c *catalog) find(name string) (Event, *Error) {
	if p, ok := findPreset(name); ok {
		if !p.same {
			return Event{}, unsupported("no generic event means exactly this", "the nearest is perf::"+p.event)
		}
		name = p.event
	}
	if g, ok := findGeneric(name); ok {
		return c.genericEvent(g), nil
	}
	if pmuName, rest, ok := strings.Cut(name, "/"); ok {
		terms, ok := strings.CutSuffix(rest, "/")
		if !ok {
			return Event{}, badName("a PMU's event is written as pmu/terms/")
		}
		return c.pmuEvent(pmuName, terms)
	}
	if strings.Contains(name, ":") {
		return c.tracepoint(name)
	}
	if config, ok := parseRaw(name); ok {
		if len(c.cores()) > 1 {
			return c.pmuEvent("cpu", name)
		}
		return Event{nature: hardware, Encodings: []Encoding{{Type: typeRaw, Config: [3]uint64{config}}}}, nil
	}
	return c.bareEvent(name)
}

func (c *catalog) genericEvent(g generic) Event {
	event := Event{Help: g.help, nature: g.nature, Encodings: []Encoding{{Type: g.typ, Config: [3]uint64{g.config}}}}
	if g.nature == clock {
		event.Unit, event.Scale = "s", 1e-9
	}
	if g.nature == hardware {
		if cores := c.cores(); len(cores) > 1 {
			event.Encodings = nil
			for _, core := range cores {
				event.Encodings = append(event.Encodings, g.on(core))
			}
		}
	}
	return event
}

// pmuEvent resolves "pmuName/terms/". Where no PMU is called "cpu", that name
// stands for all those of the processor's cores.
func (c *catalog) pmuEvent(pmuName, terms string) (Event, *Error) {
	for _, p := range c.pmus() {
		if strings.EqualFold(p.name, pmuName) {
			return p.event(terms)
		}
	}
	if !strings.EqualFold(pmuName, "cpu") {
		return Event{}, &Error{Err: ErrUnknown, Reason: "this machine has no PMU called " + strconv.Quote(pmuName)}
	}
	cores := c.cores()
	if len(cores) == 0 {
		return Event{}, noPMU()
	}
	var sum Event
	for _, core := range cores {
		event, err := core.event(terms)
		if err != nil {
			return Event{}, err
		}
		event.Encodings = append(sum.Encodings, event.Encodings...)
		sum = event
	}
	return sum, nil
}

// bareEvent resolves a PMU's event that is written without the PMU.
func (c *catalog) bareEvent(name string) (Event, *Error) {
	for _, p := range c.pmus() {
		if _, ok := findFold(p.eventNames(), name); !ok {
			continue
		}
		if p.nature == hardware {
			return c.pmuEvent("cpu", name)
		}
		return p.event(name)
	}
	return Event{}, &Error{Err: ErrUnknown}
}

// parseRaw parses a raw event's number, such as r003c.
func parseRaw(name string) (config uint64, ok bool) {
	digits, ok := strings.CutPrefix(strings.ToLower(name), "r")
	config, err := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64)
	return config, ok && err == nil
}

// findFold returns the element of names that is name in some letter case.
func findFold(names []string, name string) (string, bool) {
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if i < 0 {
		return "", false
	}
	return names[i], true
}
