package paraver

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/internal/mpi"
	"github.com/sdekit/sdekit/analysis/trace"
)

// labels are the names that come in the files beside a trace.
type labels struct {
	calls, functions map[uint64]string // by their events' values
	nodes            []string
}

// usualCalls are Extrae's numbers for the calls whose role matters, and for the commonest others.
var usualCalls = map[uint64]string{
	1: "Send", 2: "Recv", 3: "Isend", 4: "Irecv", 5: "Wait", 6: "Waitall", 7: "Bcast", 8: "Barrier",
	9: "Reduce", 10: "Allreduce", 11: "Alltoall", 12: "Alltoallv", 13: "Gather", 14: "Gatherv",
	15: "Scatter", 16: "Scatterv", 17: "Allgather", 18: "Allgatherv", 19: "Comm_rank", 20: "Comm_size",
	21: "Comm_create", 22: "Comm_dup", 23: "Comm_split", 25: "Comm_free", 30: "Scan", 31: "Init", 32: "Finalize",
	33: "Bsend", 34: "Ssend", 35: "Rsend", 36: "Ibsend", 37: "Issend", 38: "Irsend", 39: "Test",
	41: "Sendrecv", 42: "Sendrecv_replace", 43: "Cart_create", 59: "Waitany", 60: "Waitsome", 61: "Probe",
	62: "Iprobe", 80: "Reduce_scatter", 123: "Start", 124: "Startall", 125: "Testall", 126: "Testany",
	128: "Testsome", 153: "Request_get_status", 163: "Igatherv",
}

// readLabels reads the .pcf and .row files of the trace at path. Either may be missing.
func readLabels(path string) (labels, error) {
	l := labels{calls: map[uint64]string{}, functions: map[uint64]string{}}
	for _, suffix := range []string{".gz", ".prv"} {
		if cut := len(path) - len(suffix); cut > 0 && strings.EqualFold(path[cut:], suffix) {
			path = path[:cut]
		}
	}
	return l, errors.Join(scanFile(path+".pcf", l.scanValues), scanFile(path+".row", l.scanNodes))
}

func scanFile(path string, scan func(*bufio.Scanner)) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20) // C++ names are long
	if scan(lines); lines.Err() != nil {
		return fmt.Errorf("%s: %w", path, lines.Err())
	}
	return nil
}

// scanValues reads the blocks in which some event types are followed by the names of their values.
func (l *labels) scanValues(lines *bufio.Scanner) {
	var (
		block string
		names map[uint64]string // nil for types that are not read
	)
	for lines.Scan() {
		fields := strings.Fields(strings.TrimPrefix(lines.Text(), byteOrderMark))
		if len(fields) == 0 {
			continue
		}
		value, err := strconv.ParseUint(fields[0], 10, 64)
		switch {
		case err != nil && len(fields) == 1:
			if block = fields[0]; block != "VALUES" {
				names = nil
			}
		case err != nil || len(fields) == 1:
		case block == "EVENT_TYPE":
			switch eventType, _ := strconv.ParseUint(fields[1], 10, 64); kindOf(eventType) {
			case call:
				names = l.calls
			case function:
				names = l.functions
			}
		case names != nil && value != 0:
			names[value] = strings.Join(fields[1:], " ")
		}
	}
}

func (l *labels) scanNodes(lines *bufio.Scanner) {
	inside := false
	for lines.Scan() {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), byteOrderMark))
		if strings.HasPrefix(line, "LEVEL ") {
			inside = strings.HasPrefix(line, "LEVEL NODE ")
		} else if inside && line != "" {
			l.nodes = append(l.nodes, line)
		}
	}
}

// The regions that every trace has.
const (
	applicationRegion = iota
	messageFlow
	startupRegion
	flushRegion
	untracedRegion
	otherCall
	otherFunction
)

// maxCall bounds the numbers of MPI calls, of which Extrae knows about 230.
const maxCall = 1 << 10

// regions gives each value of an event its region.
type regions struct {
	all       []trace.Region
	traits    []traits // of each region
	calls     [maxCall]int32
	functions map[uint64]int32
}

// traits are what a call does with messages.
type traits struct {
	sends     bool
	immediate bool // it starts a transfer without waiting for it
}

func newRegions(l labels) *regions {
	r := &regions{functions: map[uint64]int32{}, all: []trace.Region{
		applicationRegion: {Name: "application"},
		messageFlow:       {Name: "MPI message", Role: trace.Flow},
		startupRegion:     {Name: "tracer start-up", Role: trace.Tracer},
		flushRegion:       {Name: "tracer flush", Role: trace.Tracer},
		untracedRegion:    {Name: "tracing off", Role: trace.Tracer},
		otherCall:         {Name: "other MPI call", Role: trace.Wait},
		otherFunction:     {Name: "unnamed function"},
	}}
	byName := map[string]int32{}
	define := func(name string, role trace.Role) int32 {
		key := role.String() + name
		if byName[key] == 0 {
			byName[key], r.all = int32(len(r.all)), append(r.all, trace.Region{Name: name, Role: role})
		}
		return byName[key]
	}
	for value := range uint64(maxCall) {
		r.calls[value] = otherCall
		usual := "MPI_" + usualCalls[value]
		if name := cmp.Or(l.calls[value], usual); name != "MPI_" {
			role, known := mpi.Role(name)
			if !known {
				role, _ = mpi.Role(usual)
			}
			r.calls[value] = define(name, role)
		}
	}
	for _, value := range slices.Sorted(maps.Keys(l.functions)) {
		r.functions[value] = define(l.functions[value], trace.Work)
	}
	for _, region := range r.all {
		name, flow := strings.ToLower(region.Name), region.Role == trace.Flow
		starts := strings.Contains(name, "mpi_start")
		r.traits = append(r.traits, traits{
			sends:     flow && (starts || strings.Contains(name, "send")),
			immediate: flow && (starts || strings.Contains(name, "mpi_i")),
		})
	}
	return r
}

func (r *regions) ofCall(value uint64) int32 {
	if value >= maxCall {
		return otherCall
	}
	return r.calls[value]
}
