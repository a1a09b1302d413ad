package otf2

import (
	"cmp"
	"errors"
	"strings"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Values of OTF2's enumerations.
const (
	processGroup = 1
	threadKind   = 1
	gpuKind      = 2
	metricKind   = 3

	userParadigm     = 1
	openMPParadigm   = 3
	mpiParadigm      = 4
	samplingParadigm = 21

	functionRole        = 1
	codeRole            = 4
	barrierRole         = 15
	implicitBarrierRole = 16
	taskWaitRole        = 22
	allToAllRole        = 25
	collectiveRole      = 26
	messageRole         = 28
	artificialRole      = 31

	locationsGroup = 4
	ranksGroup     = 5
	selfGroup      = 6

	uint64Type      = 4
	doubleType      = 10
	uint64Parameter = 2
	decimal         = 1
	userMetric      = 3
	sinceStart      = 0
	atAPoint        = 17
	asynchronous    = 2
	cpuRecorder     = 2
	byCount         = 1
)

var regionRoles = [trace.Shutdown + 1]byte{
	trace.Work: functionRole, trace.Wait: codeRole, trace.Flow: messageRole, trace.Barrier: barrierRole, trace.Tracer: artificialRole,
	trace.Poll: messageRole, trace.AllToAll: allToAllRole, trace.Collective: collectiveRole, trace.Startup: functionRole, trace.Shutdown: functionRole,
}

// A definer writes the global definitions, and keeps its first error.
type definer struct {
	*writer
	file    chunkedFile
	strings map[string]int
	count   uint64
	err     error
}

func (w *writer) writeDefinitions() (count uint64, err error) {
	d := &definer{writer: w, file: chunkedFile{path: w.base + ".def", chunkSize: definitionChunkSize}, strings: map[string]int{}}
	start, end := uint64(w.defs.Start), uint64(w.defs.End)
	d.add(clockDef, fields{}.numbers(1e9, start, end-start, uint64(w.defs.Origin.UnixNano())+start))
	d.system()
	d.regions()
	d.communicators()
	d.metrics()
	d.stacks()
	for i, name := range parameterNames {
		d.add(parameterDef, fields{}.ints(i, d.text(name)).bytes(uint64Parameter))
	}
	return d.count, cmp.Or(d.err, d.file.finish())
}

func (d *definer) add(kind byte, f fields) {
	record := appendRecord(nil, kind, f)
	if !d.file.fits(len(record)) {
		d.err = cmp.Or(d.err, d.file.nextChunk())
	}
	if !d.file.fits(len(record)) {
		d.err = cmp.Or(d.err, errors.New("there are too many locations for OTF2; choose a shorter window"))
		return
	}
	d.file.unsaved = append(d.file.unsaved, record...)
	d.count++
}

// text returns a string's number, and defines it if it is new.
func (d *definer) text(text string) int {
	number, ok := d.strings[text]
	if !ok {
		number = len(d.strings)
		d.strings[text] = number
		d.add(stringDef, fields{}.ints(number).text(text))
	}
	return number
}

func (d *definer) system() {
	d.add(systemNodeDef, fields{}.ints(0, d.text("machine"), d.text("machine")).bytes(undefined))
	nodes := map[string]int{}
	for i, p := range d.defs.Processes {
		if nodes[p.Host] == 0 {
			nodes[p.Host] = len(nodes) + 1
			d.add(systemNodeDef, fields{}.ints(nodes[p.Host], d.text(p.Host), d.text("node"), 0))
		}
		d.add(locationGroupDef, fields{}.ints(i, d.text(p.String())).bytes(processGroup).ints(nodes[p.Host]).bytes(undefined))
	}
	for i, l := range d.defs.Locations {
		kind := byte(threadKind)
		switch l.Kind {
		case trace.WholeProcess:
			kind = metricKind
		case trace.GPUStream:
			kind = gpuKind
		}
		d.add(locationDef, fields{}.ints(i, d.text(l.String())).bytes(kind).numbers(d.locations[i].events).ints(l.Process))
	}
}

// regions are described by their roles, which OTF2's own cannot all tell apart.
func (d *definer) regions() {
	for i, r := range d.defs.Regions {
		paradigm := byte(userParadigm)
		if strings.HasPrefix(r.ShortName(), "MPI_") {
			paradigm = mpiParadigm
		}
		d.region(i, r.ShortName(), r.String(), r.Role.String(), r.Library, regionRoles[r.Role], paradigm)
	}
}

func (d *definer) region(number int, name, fullName, description, file string, role, paradigm byte) {
	const unknownOldType = 0
	f := fields{}.ints(number, d.text(name), d.text(description)).bytes(unknownOldType).ints(d.text(file), 0, 0)
	d.add(regionDef, f.ints(d.text(fullName)).bytes(role, paradigm).ints(0))
}

// communicators makes each flow one, in which every location's rank is its number.
// Each set of locations that meet has one too.
func (d *definer) communicators() {
	if len(d.flows)+len(d.groups) == 0 {
		return
	}
	const oldLocationsGroup, oldRanksGroup, firstOfCollectives = 6, 4, 2
	all := make([]int, len(d.locations))
	for i := range all {
		all[i] = i
	}
	for i, members := range append([][]int{all, all}, d.groups...) {
		old, kind := byte(oldRanksGroup), byte(ranksGroup)
		if i == 0 {
			old, kind = oldLocationsGroup, locationsGroup
		}
		d.add(groupDef, fields{}.ints(i, d.text("")).bytes(old).ints(len(members)).ints(members...).bytes(kind, mpiParadigm).ints(0))
	}
	names := make([]string, len(d.flows))
	for region, communicator := range d.flows {
		names[communicator] = d.defs.Regions[region].String()
	}
	for i, name := range names {
		d.add(communicatorDef, fields{}.ints(i, d.text(name), 1).bytes(undefined).ints(0))
	}
	for i := range d.groups {
		d.add(communicatorDef, fields{}.ints(len(names)+i, d.text("collectives"), firstOfCollectives+i).bytes(undefined).ints(0))
	}
}

func (d *definer) metrics() {
	for i, m := range d.defs.Metrics {
		mode := byte(atAPoint)
		if m.Cumulative {
			mode = sinceStart
		}
		d.add(metricMemberDef, fields{}.ints(i, d.text(m.Name), d.text("")).bytes(userMetric, mode, doubleType, decimal).ints(0, d.text(m.Unit)))
		d.add(metricClassDef, fields{}.ints(i).bytes(1).ints(i).bytes(asynchronous, cpuRecorder))
	}
}

func (d *definer) stacks() {
	if len(d.defs.Metrics) == 0 {
		return
	}
	for i, m := range d.defs.Metrics {
		d.add(interruptDef, fields{}.ints(i, d.text(m.Name)).bytes(byCount, decimal).ints(0, 1))
	}
	functions := map[string]int{}
	for i, frame := range d.defs.Frames {
		name := cmp.Or(frame.Function, "(unknown)")
		region, ok := functions[name]
		if !ok {
			region = len(d.defs.Regions) + len(functions)
			functions[name] = region
			d.region(region, name, name, "", frame.File, functionRole, samplingParadigm)
		}
		d.add(sourceLocationDef, fields{}.ints(i, d.text(frame.File), frame.Line))
		if f := (fields{}).ints(i, region, i); frame.Caller == 0 {
			d.add(callingContextDef, f.bytes(undefined))
		} else {
			d.add(callingContextDef, f.ints(frame.Caller))
		}
	}
}
