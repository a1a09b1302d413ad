package pprof

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// The labels that say where a sample was taken. Samples that differ in others add up.
const (
	host = iota
	process
	rank
	worker
	thread
	gpuContext
	gpuStream
)

var labelNames = [...]string{"host", "process", "rank", "worker", "thread", "gpucontext", "gpustream"}

// labels are a sample's, by the constants above.
type labels [len(labelNames)]struct {
	text, number uint64
	isSet        bool
}

// places numbers the locations of samples.
type places struct {
	file      *file
	levels    []int8 // by string: which label it names, or -1
	byLabels  map[labels]int32
	byPlace   map[profile.Location]int32
	locations []profile.Location
	shared    [rank + 1]string // what all samples agree on

	last      labels
	lastIndex int32
}

func newPlaces(f *file) places {
	p := places{file: f, byLabels: map[labels]int32{}, byPlace: map[profile.Location]int32{}}
	for _, s := range f.strings {
		p.levels = append(p.levels, int8(slices.Index(labelNames[:], s)))
	}
	return p
}

func (p *places) note(to *labels, label []byte) error {
	r, err := parseRecord(label)
	if key := r[labelKey]; key >= uint64(len(p.levels)) {
		p.file.text(key) // which reports it
	} else if level := p.levels[key]; level >= 0 {
		to[level].text, to[level].number, to[level].isSet = r[labelText], r[labelNumber], true
	}
	return err
}

func (p *places) index(l *labels) int32 {
	if *l == p.last && len(p.locations) > 0 {
		return p.lastIndex
	}
	i, known := p.byLabels[*l]
	if !known {
		place := p.parse(l)
		if i, known = p.byPlace[place]; !known {
			i = int32(len(p.locations))
			p.byPlace[place], p.locations = i, append(p.locations, place)
		}
		p.byLabels[*l] = i
	}
	p.last, p.lastIndex = *l, i
	return i
}

func (p *places) parse(l *labels) profile.Location {
	var texts [len(l)]string
	for level, label := range l {
		if label.text != 0 {
			texts[level] = p.file.text(label.text)
		} else if label.isSet {
			texts[level] = strconv.FormatInt(int64(label.number), 10)
		}
	}
	for level := range p.shared {
		if len(p.locations) == 0 {
			p.shared[level] = texts[level]
		} else if p.shared[level] != texts[level] {
			p.shared[level] = ""
		}
	}

	place := profile.Nowhere
	var names []string
	if _, err := strconv.Atoi(texts[worker]); err == nil {
		names = append(names, "worker "+texts[worker])
	} else if texts[worker] != "" {
		names = append(names, texts[worker])
	}
	for level, id := range numberedLevels(&place) {
		if id == nil || texts[level] == "" {
			continue
		} else if n, err := strconv.ParseInt(texts[level], 10, 64); err == nil && n >= 0 {
			*id = n
		} else {
			names = append(names, texts[level])
		}
	}
	// Nothing else would tell the processes of a host apart.
	if place == profile.Nowhere && texts[process] != "" {
		names = slices.Insert(names, 0, "process "+texts[process])
	}
	place.Host, place.Name = texts[host], strings.Join(names, " ")
	return place
}

func numberedLevels(l *profile.Location) [len(labelNames)]*int64 {
	return [...]*int64{rank: &l.Rank, thread: &l.Thread, gpuContext: &l.GPUContext, gpuStream: &l.Stream}
}

func (p *places) addTo(b *profile.Builder) {
	for _, l := range p.locations {
		b.AddLocation(l)
	}
	if len(p.locations) == 0 {
		b.AddLocation(profile.Nowhere)
	}
	for level, text := range p.shared {
		if text != "" {
			b.Metadata[labelNames[level]] = text
		}
	}
}
