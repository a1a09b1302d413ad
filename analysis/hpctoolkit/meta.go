package hpctoolkit

import (
	"bytes"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

const (
	generalSection = iota
	kindsSection
	metricsSection
	contextsSection
)

const (
	maxMetrics     = 1 << 13
	executionScope = 2 // its values include all descendants
)

// A meta is what meta.db says about the numbers in a database's other files.
type meta struct {
	*file
	whole []byte
	texts map[uint64]string

	title   string
	kinds   []string // of the levels of locations
	columns []column // by the ids of values

	tree      *profile.Tree
	contexts  []context        // the first is the whole program
	byID      map[uint32]int32 // indexes contexts; profile.db and trace.db also use ids that are not listed
	functions map[uint64]profile.FrameID
}

// A column is what the values with one id are. It is unused unless they are inclusive.
type column struct {
	used    bool
	metric  int
	perUnit float64
}

// A context is one of the database's. Several can share a node.
type context struct {
	parent int32
	node   profile.Node
}

// readMeta adds a database's metrics and contexts to b.
func readMeta(whole []byte, b *profile.Builder) (*meta, error) {
	m := &meta{
		file: newFile("meta.db", "meta", bytes.NewReader(whole), int64(len(whole))), whole: whole, texts: map[uint64]string{},
		tree: b.Tree, contexts: []context{{}}, byID: map[uint32]int32{0: 0}, functions: map[uint64]profile.FrameID{},
	}
	m.title = m.text(m.section(generalSection, 8))
	kinds := m.section(kindsSection, 9)
	for _, pointer := range m.records(u64(kinds), uint64(kinds[8]), 8, 8) {
		m.kinds = append(m.kinds, m.text(pointer))
	}
	m.readMetrics(b)
	m.readContexts()
	return m, m.err
}

// text follows a pointer to a string, which may be null.
func (m *meta) text(pointer []byte) string {
	at := u64(pointer)
	s, known := m.texts[at]
	if known || at == 0 || m.err != nil {
		return s
	}
	if length := bytes.IndexByte(m.whole[min(at, m.size):], 0); length < 0 {
		m.fail("it is damaged: it has no string at byte %d", at)
	} else if m.spend(uint64(length)) {
		s = string(m.whole[at:][:length])
	}
	m.texts[at] = s
	return s
}

func (m *meta) readMetrics(b *profile.Builder) {
	head := m.section(metricsSection, 15)
	if u32(head[8:]) > maxMetrics {
		m.fail("it has %d metrics, and the limit is %d", u32(head[8:]), maxMetrics)
	}
	scopes := map[uint64]byte{}
	for _, r := range m.records(u64(head), u32(head[8:]), uint64(head[12]), 0x1a) {
		name, inclusive := m.text(r), -1
		for _, instance := range m.records(u64(r[8:]), u16(r[0x18:]), uint64(head[13]), 10) {
			at := u64(instance)
			if _, known := scopes[at]; !known {
				scopes[at] = m.record(at, 9)[8]
			}
			if scopes[at] == executionScope {
				inclusive = int(u16(instance[8:]))
			}
		}
		if inclusive < 0 {
			b.Notes = append(b.Notes, "the metric "+name+" is left out: it has no inclusive values")
			continue
		}
		for len(m.columns) <= inclusive {
			m.columns = append(m.columns, column{})
		}
		metric, perUnit := parseMetric(name)
		m.columns[inclusive] = column{true, b.AddMetric(metric), perUnit}
	}
	for i, metric := range b.Metrics {
		if preference(metric) > preference(b.Metrics[b.Default]) {
			b.Default = i
		}
	}
}

// parseMetric splits "REALTIME (sec)", and says how many of the file's units make one of ours.
func parseMetric(name string) (m profile.Metric, perUnit float64) {
	if short, ok := strings.CutSuffix(name, " (sec)"); ok {
		return profile.Metric{Name: short, Unit: "s"}, 1
	}
	if short, ok := strings.CutSuffix(name, " (B)"); ok {
		return profile.Metric{Name: short, Unit: "By"}, 1
	}
	if event := strings.ToLower(strings.TrimPrefix(name, "perf::")); event == "task-clock" || event == "cpu-clock" {
		return profile.Metric{Name: name, Unit: "s"}, 1e9
	}
	return profile.Metric{Name: name}, 1
}

// preference ranks metrics as the default.
func preference(m profile.Metric) int {
	switch {
	case m.Unit != "s":
		return 0
	case m.Name == "GPUOP":
		return 2
	case IsGPUTime(m):
		return 1
	}
	return 3
}

// IsGPUTime reports whether a metric is time spent on a GPU. GPUOP is that of all
// operations. The others are kinds of operation and their parts, so they overlap it.
func IsGPUTime(m profile.Metric) bool {
	switch kind, _, _ := strings.Cut(m.Name, ":"); kind {
	case "GPUOP", "GKER", "GMEM", "GMSET", "GXCOPY", "GICOPY", "GSYNC":
		return m.Unit == "s"
	}
	return false
}
