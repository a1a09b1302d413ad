package perf

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// describe writes an event as "type:config,config1,config2@cpus + ... mode".
func describe(e Event) string {
	var parts []string
	for _, encoding := range e.Encodings {
		text := fmt.Sprintf("%d:%x", encoding.Type, encoding.Config[0])
		if encoding.Config[1]|encoding.Config[2] != 0 {
			text += fmt.Sprintf(",%x,%x", encoding.Config[1], encoding.Config[2])
		}
		if cpus := encoding.CPUs; cpus != nil {
			text += fmt.Sprintf("@%d-%d", cpus[0], cpus[len(cpus)-1])
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " + ") + [...]string{UserMode: " u", KernelMode: " k"}[e.Mode]
}

func TestResolve(t *testing.T) {
	for _, test := range []struct {
		machine    fs.FS
		name, want string
	}{
		{amd, "TASK-CLOCK", "1:1"},
		{amd, "cs", "1:3"},
		{amd, "papi_tot_ins", "0:1"},
		{amd, "PAPI_TOT_CYC:u", "0:0 u"},
		{amd, "branch-misses:K", "0:5 k"},
		{amd, "instructions:uk", "0:1"},
		{amd, "PAPI_L1_LDM", "3:10000"},
		{amd, "llc-stores", "3:102"},
		{amd, "dTLB-prefetch-misses", "3:10203"},
		{amd, "r1A8:u", "4:1a8 u"},
		{amd, "cpu/r1a8/", "4:1a8"},
		{amd, "cpu/event=0x28f,umask=3/k", "4:20000038f k"},
		{amd, "CPU/Event=0XC0, inv, cmask=010/:u", "4:a8000c0 u"},
		{amd, "cpu/cache-misses/", "4:964"},
		{amd, "cpu/umask=0x2,cache-misses/", "4:264"},
		{amd, "cpu/config=0x76,config1=5/", "4:76,5,0"},
		{amd, "tsc", "12:0"},
		{amd, "sched:sched_switch", "2:13c"},
		{amd, "SCHED:Sched_Switch:k", "2:13c k"},
		{amd, "syscalls:sys_enter_getppid:u", "2:be u"},

		{intelHybrid, "page-faults", "1:2"},
		{intelHybrid, "cycles", "0:800000000@16-23 + 0:400000000@0-15"},
		{intelHybrid, "L1-icache-load-misses:u", "3:800010001@16-23 + 3:400010001@0-15 u"},
		{intelHybrid, "r3c", "8:3c@16-23 + 4:3c@0-15"},
		{intelHybrid, "cpu/event=0x3c/", "8:3c@16-23 + 4:3c@0-15"},
		{intelHybrid, "mem-loads", "8:5d0,3,0@16-23 + 4:1cd,3,0@0-15"},
		{intelHybrid, "cpu_core/mem-loads,ldlat=30/", "4:1cd,1e,0@0-15"},
		{intelHybrid, "cpu_atom/instructions/", "0:800000001@16-23"},

		{armBigLittle, "instructions", "0:700000001@0-3 + 0:800000001@4-5"},
		{armBigLittle, "INST_RETIRED", "7:8@0-3 + 8:8@4-5"},
		{armBigLittle, "armv8_cortex_a72/event=0x4004,long/", "8:4004,1,0@4-5"},

		{invented, "odd/busy,core=3/", "30:1,0,30"},
	} {
		event, err := newCatalog(test.machine, tracing).resolve(test.name)
		if got := describe(event); err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	for _, test := range []struct {
		machine fs.FS
		name    string
		class   error
		words   string
	}{
		{amd, "", ErrUnknown, ""},
		{amd, "cylces:u", ErrUnknown, ""},
		{amd, "iTLB-stores", ErrUnknown, ""},
		{amd, "sched:sched_swatch", ErrUnknown, ""},
		{amd, "gpu/event=1/", ErrUnknown, `no PMU called "gpu"`},
		{amd, "cpu/evnt=1/", ErrUnknown, "cmask, edge, event"},
		{amd, "cpu/../", ErrUnknown, "no event or term"},
		{amd, "cpu/event=1", ErrBadName, "pmu/terms/"},
		{amd, "cpu/event=0x1000/", ErrBadName, "12 bits"},
		{amd, "cpu/event=-1/", ErrBadName, "12 bits"},
		{amd, "cpu/cpu-cycles,cache-misses/", ErrBadName, "two events"},
		{amd, "cycles:ppp", ErrBadName, "u and k"},
		{amd, "sched:sched_switch:u", ErrUnsupported, "always read 0"},
		{intelHybrid, "mem-loads-aux", ErrUnknown, "cpu_atom has no event"},
		{intelHybrid, "power/energy-pkg.unit/", ErrUnknown, ""},
		{invented, "odd/busy/", ErrBadName, "a value for core"},
		{invented, "odd/filter=1/", ErrUnsupported, "config3"},
		{invented, "cpu/event=1/", ErrUnsupported, "no PMU"},
	} {
		_, err := newCatalog(test.machine, tracing).resolve(test.name)
		if !errors.Is(err, test.class) || !strings.Contains(err.Error(), test.words) || !strings.HasPrefix(err.Error(), test.name+": ") {
			t.Errorf("%s: got %v; want %v and %q", test.name, err, test.class, test.words)
		}
	}
}

func TestTracefsIsFoundOrExplained(t *testing.T) {
	unmounted := fstest.MapFS{}
	for _, test := range []struct {
		places []fs.FS
		want   error
	}{
		{[]fs.FS{unmounted, tracing}, nil},
		{[]fs.FS{unmounted, closedFS{}}, ErrUnsupported},
		{[]fs.FS{closedFS{}, closedFS{}}, ErrNotPermitted},
	} {
		if _, err := newCatalog(amd, test.places...).resolve("sched:sched_switch"); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
	}
}

func TestScaledEventOfTheWholeMachine(t *testing.T) {
	event, err := newCatalog(intelHybrid).resolve("power/energy-pkg/")
	if err != nil || event.Unit != "Joules" || event.Scale != 1.0/(1<<32) || event.nature != systemWide {
		t.Errorf("got %+v, %v", event, err)
	}
}

func TestListedNamesResolve(t *testing.T) {
	for want, machine := range map[string]fs.FS{
		"cpu_atom/mem-loads/": intelHybrid, "msr/tsc/": amd, "armv8_cortex_a53/inst_retired/": armBigLittle,
	} {
		c := newCatalog(machine, tracing)
		names := append(c.names(), c.tracepointNames()...)
		if !slices.Contains(names, want) {
			t.Errorf("%s is not listed", want)
		}
		for _, name := range names {
			if _, err := c.resolve(name); err != nil {
				t.Error(err)
			}
		}
	}
}

func FuzzResolve(f *testing.F) {
	for _, name := range []string{"cycles:u", "cpu/event=0x3c,umask=1/k", "cpu_core/mem-loads,ldlat=30/", "r1a8", "sched:sched_switch", "odd/busy,core=?/"} {
		f.Add(name)
	}
	var catalogs []*catalog
	for _, machine := range []fs.FS{intelHybrid, amd, armBigLittle, invented} {
		catalogs = append(catalogs, newCatalog(machine, tracing))
	}
	f.Fuzz(func(t *testing.T, name string) {
		for _, c := range catalogs {
			event, err := c.resolve(name)
			if refusal, ok := errors.AsType[*Error](err); ok == (len(event.Encodings) > 0) || ok && refusal.Event != name {
				t.Fatalf("got %+v, %v", event, err)
			}
		}
	})
}

func FuzzSysfs(f *testing.F) {
	f.Add("config:0-7,32-35", "event=0x28f", "0-3,8", uint64(0x28f))
	f.Add("config1:63", "event=?", "3-1", uint64(2))
	f.Fuzz(func(t *testing.T, format, terms, cpus string, value uint64) {
		files := fstest.MapFS{}
		for name, text := range map[string]string{"type": "9", "cpus": cpus, "format/event": format, "events/e": terms} {
			files["p/"+name] = &fstest.MapFile{Data: []byte(text)}
		}
		if event, err := newCatalog(files).resolve("p/e/"); err == nil && !slices.IsSorted(event.Encodings[0].CPUs) {
			t.Fatalf("the CPUs of %q are %v", cpus, event.Encodings[0].CPUs)
		}
		field, ok := parseField(format)
		if !ok {
			return
		}
		var config [3]uint64
		fitted := field.set(&config, value)
		if fitted != (bits.Len64(value) <= len(field.bits)) || fitted && bits.OnesCount64(config[field.word]) != bits.OnesCount64(value) {
			t.Fatalf("%#x in %q gives %#x, %v", value, format, config, fitted)
		}
	})
}
