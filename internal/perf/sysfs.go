package perf

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A pmu is one directory of /sys/bus/event_source/devices.
type pmu struct {
	devices fs.FS
	name    string
	typ     uint32
	nature  nature
	cpus    []int
}

// readPMUs skips what it cannot read: a machine without sysfs still has the
// generic events.
func readPMUs(devices fs.FS) []pmu {
	var pmus []pmu
	for _, name := range fileNames(devices, ".") {
		p := pmu{devices: devices, name: name, nature: device}
		typ, err := strconv.ParseUint(p.file("type"), 10, 32)
		if err != nil {
			continue
		}
		p.typ = uint32(typ)
		p.cpus, _ = parseRanges(p.file("cpus"), maxCPU)
		switch {
		case name == "cpu" || p.cpus != nil:
			p.nature = hardware
		case p.file("cpumask") != "":
			p.nature = systemWide
		}
		pmus = append(pmus, p)
	}
	return pmus
}

const maxCPU = 1<<14 - 1

// file returns the text of one of the PMU's files, or "" if there is none.
func (p pmu) file(elements ...string) string {
	text, _ := readText(p.devices, path.Join(p.name, path.Join(elements...)))
	return text
}

// eventNames leaves out the files that describe an event, such as its ".scale".
func (p pmu) eventNames() []string {
	return slices.DeleteFunc(fileNames(p.devices, p.name+"/events"), func(name string) bool {
		return slices.Contains([]string{".scale", ".unit", ".per-pkg", ".snapshot"}, path.Ext(name))
	})
}

func (p pmu) fieldNames() []string { return fileNames(p.devices, p.name+"/format") }

func readText(fsys fs.FS, name string) (string, error) {
	text, err := fs.ReadFile(fsys, name)
	return strings.TrimSpace(string(text)), err
}

func fileNames(fsys fs.FS, dir string) []string {
	entries, _ := fs.ReadDir(fsys, dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// parseRanges expands an ascending list such as "0-3,8", of numbers up to limit.
func parseRanges(list string, limit int) (numbers []int, ok bool) {
	next := 0
	for span := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 != nil || err2 != nil || first < next || last < first || last > limit {
			return nil, false
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
		next = last + 1
	}
	return numbers, true
}
