package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/mpi"
	"github.com/sdekit/sdekit/analysis/trace"
)

// An archive is what the anchor and the global definitions say. Its maps are by the
// files' ids, which may be sparse, and give indexes of the definitions.
type archive struct {
	base                        string
	eventChunk, definitionChunk int64
	ours                        bool

	defs               trace.Definitions
	status             trace.Status
	resolution, origin uint64 // in ticks

	texts      map[uint64]string
	regions    map[uint64]int32
	metrics    map[uint64][]int32
	generators map[uint64]int32 // of samples, to metrics
	frames     map[uint64]int
	contexts   map[uint64]int32 // the same ids, to regions
	parameters map[uint64]string
	comms      map[uint64]*communicator
	sources    []source // by location
	ranks      int64    // of MPI
}

// A communicator's members are locations, by their rank in it.
type communicator struct {
	number  uint64 // from 1
	flow    int32
	members []int32 // none if each location is alone in it
	peers   []int32 // what ranks in events index
}

// A table is the definitions by type. They may refer to others that come later.
type table [interruptDef + 1][]record

// each decodes the definitions of a type, after their id.
func (t *table) each(kind int, decode func(id uint64, r *record)) {
	for i := range t[kind] {
		decode(t[kind][i].number(), &t[kind][i])
	}
}

func (a *archive) readDefinitions() error {
	var t table
	s := newScanner(a.base+".def", a.definitionChunk, 1<<20, false)
	for s.next() {
		if int(s.kind) < len(t) {
			t[s.kind] = append(t[s.kind], record{rest: append([]byte(nil), s.rest...)})
		}
	}
	if err := s.failure(); err != nil {
		return err
	}
	a.texts, a.parameters = map[uint64]string{}, map[uint64]string{}
	t.each(stringDef, func(id uint64, r *record) { a.texts[id] = r.text() })
	t.each(parameterDef, func(id uint64, r *record) { a.parameters[id] = a.text(r) })
	t.each(clockDef, a.defineClock)
	a.defineRegions(&t)
	a.defineMetrics(&t)
	a.defineCommunicators(&t, a.defineLocations(&t))
	a.defineFrames(&t)
	var err error
	if a.resolution == 0 {
		err = errors.New("it defines no clock")
	}
	for _, records := range t {
		for _, r := range records {
			if r.short {
				err = errDamaged
			}
		}
	}
	s.err = err
	return s.failure()
}

func (a *archive) text(r *record) string { return a.texts[r.number()] }

func (a *archive) defineClock(resolution uint64, r *record) {
	a.resolution, a.origin = resolution, r.number()
	if r.number(); len(r.rest) > 0 {
		if date := r.number(); date <= math.MaxInt64 {
			a.defs.Origin = time.Unix(0, int64(date))
		}
	}
}

// defineRegions makes one of those with the same name, which some tracers define for each process.
func (a *archive) defineRegions(t *table) {
	a.regions = map[uint64]int32{}
	byName := map[[2]string]int32{}
	t.each(regionDef, func(id uint64, r *record) {
		name, description := a.text(r), a.text(r)
		r.byte()
		file := a.text(r)
		r.skipNumbers(2)
		fullName, role, paradigm := name, byte(0), byte(0)
		if len(r.rest) > 0 {
			fullName, role, paradigm = a.text(r), r.byte(), r.byte()
		}
		region := trace.Region{Name: name, Role: roleOf(name, role, paradigm)}
		if a.ours {
			region = ourRegion(name, description, file)
		} else {
			fullName = ""
		}
		index, known := byName[[2]string{name, fullName}]
		if !known {
			index = a.addRegion(region)
			byName[[2]string{name, fullName}] = index
		}
		a.regions[id] = index
	})
}

func (a *archive) addRegion(r trace.Region) int32 {
	a.defs.Regions = append(a.defs.Regions, r)
	return int32(len(a.defs.Regions) - 1)
}

func roleOf(name string, role, paradigm byte) trace.Role {
	switch mpiRole, isMPI := mpi.Role(name); {
	case isMPI:
		return mpiRole
	case role == barrierRole || role == implicitBarrierRole:
		return trace.Barrier
	case role == taskWaitRole && paradigm == openMPParadigm:
		return trace.Wait
	case name == "TRACE BUFFER FLUSH" || name == "MEASUREMENT OFF":
		return trace.Tracer
	}
	return trace.Work
}

func ourRegion(name, description, library string) trace.Region {
	r := trace.Region{Name: name}
	if short, ok := strings.CutPrefix(name, library+"::"); ok && library != "" {
		r.Library, r.Name = library, short
	}
	for role := range trace.Shutdown + 1 {
		if role.String() == description {
			r.Role = role
		}
	}
	return r
}

func (a *archive) defineMetrics(t *table) {
	a.metrics, a.generators = map[uint64][]int32{}, map[uint64]int32{}
	members, byName := map[uint64]int32{}, map[string]int32{}
	add := func(m trace.Metric) int32 {
		byName[m.Name], a.defs.Metrics = int32(len(a.defs.Metrics)), append(a.defs.Metrics, m)
		return byName[m.Name]
	}
	t.each(metricMemberDef, func(id uint64, r *record) {
		m := trace.Metric{Name: a.text(r)}
		r.number()
		r.byte()
		m.Cumulative = r.byte() == sinceStart
		r.byte()
		base, exponent := 2+8*int(r.byte()), int64(r.number())
		if m.Unit = strings.TrimPrefix(a.text(r), "#"); exponent != 0 {
			m.Unit = strings.TrimSpace(fmt.Sprintf("%d^%d %s", base, exponent, m.Unit))
		}
		members[id] = add(m)
	})
	t.each(metricClassDef, func(id uint64, r *record) {
		for _, member := range r.numbers(uint64(r.byte())) {
			index, known := members[member]
			a.metrics[id], r.short = append(a.metrics[id], index), r.short || !known
		}
	})
	t.each(metricInstanceDef, func(id uint64, r *record) { a.metrics[id] = a.metrics[r.number()] })
	t.each(interruptDef, func(id uint64, r *record) {
		name := a.text(r)
		if _, known := byName[name]; !known {
			add(trace.Metric{Name: name})
		}
		a.generators[id] = byName[name]
	})
}

func (a *archive) defineFrames(t *table) {
	a.frames, a.contexts, a.defs.Frames = map[uint64]int{}, map[uint64]int32{}, []trace.Frame{{}}
	places := map[uint64]trace.Frame{}
	t.each(sourceLocationDef, func(id uint64, r *record) { places[id] = trace.Frame{File: a.text(r), Line: int(int32(r.number()))} })
	t.each(callingContextDef, func(id uint64, r *record) {
		region, known := a.regions[r.number()]
		frame := places[r.number()]
		if frame.Caller = a.frames[r.number()]; known && (id != 0 || !a.ours) {
			frame.Function = a.defs.Regions[region].ShortName()
			a.contexts[id], a.frames[id], a.defs.Frames = region, len(a.defs.Frames), append(a.defs.Frames, frame)
		}
	})
}

func (a *archive) defineLocations(t *table) map[uint64]int32 {
	hosts, processes, locations := map[uint64]string{}, map[uint64]int{}, map[uint64]int32{}
	t.each(systemNodeDef, func(id uint64, r *record) { hosts[id] = a.text(r) })
	t.each(locationGroupDef, func(id uint64, r *record) {
		name, kind, host := a.text(r), r.byte(), hosts[r.number()]
		if kind != processGroup && len(r.rest) > 0 {
			if owner, known := processes[r.number()]; known { // of a GPU's context
				processes[id] = owner
				return
			}
		}
		if _, known := processes[id]; !known {
			processes[id] = len(a.defs.Processes)
			a.defs.Processes = append(a.defs.Processes, a.process(name, host))
		}
	})
	counts := map[trace.Location]uint64{}
	t.each(locationDef, func(id uint64, r *record) {
		name, kind, events := a.text(r), r.byte(), r.number()
		process, known := processes[r.number()]
		if _, repeated := locations[id]; repeated || !known {
			r.short = r.short || !known
			return
		}
		l := trace.Location{Process: process, Kind: cmp.Or(locationKinds[kind], trace.Thread)}
		counts[l]++
		l.ID, l.Name = counts[l]-1, name
		locations[id], a.defs.Locations = int32(len(a.sources)), append(a.defs.Locations, l)
		a.sources = append(a.sources, source{path: filepath.Join(a.base, fmt.Sprint(id)), empty: events == 0, speaker: locations[id]})
	})
	return locations
}

var locationKinds = map[byte]trace.LocationKind{gpuKind: trace.GPUStream, metricKind: trace.WholeProcess}

// process undoes [trace.Process.String] in our own archives. Others get their ranks from MPI.
func (a *archive) process(name, host string) trace.Process {
	p := trace.Process{Host: host, Program: name, Rank: -1}
	if !a.ours {
		return p
	}
	name = strings.TrimSuffix(name, " on "+host)
	for word, number := range map[string]*int{" rank ": &p.Rank, " pid ": &p.PID} {
		if i := strings.LastIndex(name, word); i >= 0 {
			if n, err := strconv.Atoi(name[i+len(word):]); err == nil {
				p.Program, *number = name[:i], n
			}
		}
	}
	return p
}
