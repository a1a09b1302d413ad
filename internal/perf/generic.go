package perf

import (
	"slices"
	"strings"
	"sync"
)

// A generic event has the same name and number on every machine.
type generic struct {
	names  string // separated by spaces
	typ    uint32
	config uint64
	nature nature
	help   string
}

const (
	cyclesConfig   = 0
	switchesConfig = 3
	dummyConfig    = 9
)

var generics = sync.OnceValue(func() []generic {
	return append([]generic{
		{"cpu-clock", typeSoftware, 0, clock, "CPU time, by a per-CPU timer."},
		{"task-clock", typeSoftware, 1, clock, "CPU time, in user and kernel mode."},
		{"page-faults faults", typeSoftware, 2, software, "Page faults."},
		{"context-switches cs", typeSoftware, switchesConfig, inKernel, "Times that a thread left its CPU."},
		{"cpu-migrations migrations", typeSoftware, 4, inKernel, "Moves of a thread to another CPU."},
		{"minor-faults", typeSoftware, 5, software, "Page faults served from memory."},
		{"major-faults", typeSoftware, 6, software, "Page faults that waited for storage."},
		{"alignment-faults", typeSoftware, 7, software, "Unaligned accesses that the kernel fixed."},
		{"emulation-faults", typeSoftware, 8, software, "Instructions that the kernel emulated."},
		{"cgroup-switches", typeSoftware, 11, inKernel, "Context switches to a task of another cgroup."},

		{"cycles cpu-cycles", typeHardware, cyclesConfig, hardware, "Processor cycles."},
		{"instructions", typeHardware, 1, hardware, "Instructions completed."},
		{"cache-references", typeHardware, 2, hardware, "Cache accesses, usually of the last level."},
		{"cache-misses", typeHardware, 3, hardware, "Cache misses, usually of the last level."},
		{"branches branch-instructions", typeHardware, 4, hardware, "Branch instructions completed."},
		{"branch-misses", typeHardware, 5, hardware, "Mispredicted branches."},
		{"bus-cycles", typeHardware, 6, hardware, "Bus cycles."},
		{"stalled-cycles-frontend idle-cycles-frontend", typeHardware, 7, hardware, "Cycles stalled on fetching and decoding."},
		{"stalled-cycles-backend idle-cycles-backend", typeHardware, 8, hardware, "Cycles stalled on execution or memory."},
		{"ref-cycles", typeHardware, 9, hardware, "Cycles at the reference frequency."},
	}, cacheEvents()...)
})

// cacheEvents returns the pairs of a cache and an operation that make sense.
// The position of each in its table is its number in the kernel.
func cacheEvents() []generic {
	caches := []struct{ name, operations, help string }{
		{"L1-dcache", "load store prefetch", "Level 1 data cache"},
		{"L1-icache", "load prefetch", "Level 1 instruction cache"},
		{"LLC", "load store prefetch", "Last-level cache"},
		{"dTLB", "load store prefetch", "Data TLB"},
		{"iTLB", "load", "Instruction TLB"},
		{"branch", "load", "Branch predictor"},
		{"node", "load store prefetch", "Local memory"},
	}
	operations := []struct{ one, many string }{{"load", "loads"}, {"store", "stores"}, {"prefetch", "prefetches"}}
	const missed = 1 << 16

	var events []generic
	for c, cache := range caches {
		for o, op := range operations {
			if !strings.Contains(cache.operations, op.one) {
				continue
			}
			config := uint64(c | o<<8)
			events = append(events,
				generic{cache.name + "-" + op.many, typeCache, config, hardware, cache.help + " " + op.many + "."},
				generic{cache.name + "-" + op.one + "-misses", typeCache, config | missed, hardware, cache.help + " " + op.many + " that missed."})
		}
	}
	return events
}

// A preset is one of PAPI's portable names.
type preset struct {
	name, event string
	same        bool // otherwise the event is only the nearest, and the preset is refused
}

var presets = []preset{
	{"PAPI_TOT_CYC", "cycles", true},
	{"PAPI_TOT_INS", "instructions", true},
	{"PAPI_REF_CYC", "ref-cycles", true},
	{"PAPI_BR_INS", "branches", true},
	{"PAPI_L1_DCR", "L1-dcache-loads", true},
	{"PAPI_L1_DCW", "L1-dcache-stores", true},
	{"PAPI_L1_LDM", "L1-dcache-load-misses", true},
	{"PAPI_L1_STM", "L1-dcache-store-misses", true},
	{"PAPI_L1_ICM", "L1-icache-load-misses", true},
	{"PAPI_TLB_IM", "iTLB-load-misses", true},

	{"PAPI_BR_MSP", "branch-misses", false},
	{"PAPI_L1_DCA", "L1-dcache-loads", false},
	{"PAPI_L1_DCM", "L1-dcache-load-misses", false},
	{"PAPI_L3_TCA", "cache-references", false},
	{"PAPI_L3_TCM", "cache-misses", false},
	{"PAPI_TLB_DM", "dTLB-load-misses", false},
	{"PAPI_STL_ICY", "stalled-cycles-frontend", false},
	{"PAPI_RES_STL", "stalled-cycles-backend", false},
}

func findGeneric(name string) (generic, bool) {
	for _, g := range generics() {
		for known := range strings.FieldsSeq(g.names) {
			if strings.EqualFold(known, name) {
				return g, true
			}
		}
	}
	return generic{}, false
}

func findPreset(name string) (preset, bool) {
	i := slices.IndexFunc(presets, func(p preset) bool { return strings.EqualFold(p.name, name) })
	if i < 0 {
		return preset{}, false
	}
	return presets[i], true
}

// pmuShift is where a generic event's config holds the type of the PMU meant.
const pmuShift = 32

// on returns the encoding for one of a hybrid processor's PMUs.
func (g generic) on(core pmu) Encoding {
	return Encoding{Type: g.typ, Config: [3]uint64{g.config | uint64(core.typ)<<pmuShift}, CPUs: core.cpus}
}
