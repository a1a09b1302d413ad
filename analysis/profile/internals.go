package profile

import "strings"

// A library is patterns of function names and of modules' file names. They are kept
// apart, since a program may well be called mpi_hello.
type library struct {
	functions, modules []string
	usesSystem         bool // what it calls of the system is part of it
}

var presets = map[string]library{
	"go": {functions: []string{"runtime.*", "runtime/internal/*", "internal/*", "gcWriteBarrier*", "aeshash*", "memeqbody", "cmpbody", "indexbytebody"}},
	"mpi": {
		[]string{"MPI_*", "PMPI_*", "mpi_*", "pmpi_*", "MPID*", "MPIR_*", "MPIC_*", "ompi_*", "opal_*", "mca_*"},
		[]string{"libmpi*", "libopen-pal*", "libopen-rte*", "libpmi*", "libuc*.so*", "libfabric*", "libpsm*", "libibverbs*", "libmlx*",
			"libmca_*", "mca_*.so", "libhwloc*", "libevent*"},
		true,
	},
	"openmp": {
		[]string{"GOMP_*", "gomp_*", "omp_*", "__kmp*", "kmp_*", "ompt_*"},
		[]string{"libgomp*", "libomp.*", "libomptarget*", "libiomp*"},
		true,
	},
	"cuda": {
		[]string{"cuda*", "__cuda*", "cuLaunch*", "cuMem*", "cuCtx*", "cuStream*", "cuEvent*", "cuModule*", "cupti*"},
		[]string{"libcuda*", "libcupti*", "libnvidia*"},
		true,
	},
}

var system = library{modules: []string{"libc.so*", "libc-*", "libpthread*", "librt.so*", "librt-*", "libdl.so*", "libdl-*", "libnuma*",
	"ld-*.so*", "*vdso*", "[kernel*", "*vmlinux*", "libhpcrun*", "libmonitor*"}} // the last two wrap libc for HPCToolkit

func (l library) has(f *Frame) bool {
	module := f.Module[strings.LastIndexAny(f.Module, `/\`)+1:]
	return matchesAny(l.functions, f.Name) || module != "" && matchesAny(l.modules, module)
}

// internals marks the contexts of a library that it called itself.
func internals(t *Tree, libraries []string) []bool {
	marks := make([]bool, t.Len())
	for _, name := range libraries {
		name = strings.TrimSpace(name)
		l, isPreset := presets[strings.ToLower(name)]
		if !isPreset {
			l = library{functions: []string{name}, modules: []string{name}}
		}
		belongs := t.matchFrames(l.has)
		follows := t.matchFrames(func(f *Frame) bool { return f.isInFunction() || l.usesSystem && system.has(f) })
		inside := make([]bool, t.Len())
		for n := Node(1); int(n) < t.Len(); n++ {
			entered := inside[t.Parent(n)]
			inside[n] = belongs[t.FrameID(n)] || entered && follows[t.FrameID(n)]
			marks[n] = marks[n] || entered && inside[n]
		}
	}
	return marks
}
