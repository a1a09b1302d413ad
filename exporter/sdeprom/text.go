package sdeprom

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/sdekit/sdekit/papi"
)

// The text format is written here, since shapes keep all of it but the numbers.

var (
	helpEscaper  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	valueEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
)

func headingText(s *shape) string {
	return "# HELP " + s.name + " " + helpEscaper.Replace(s.fullHelp) +
		"\n# TYPE " + s.name + " " + strings.ToLower(s.metricType.String()) + "\n"
}

// labelsText is empty if there are none.
func labelsText(pairs []*dto.LabelPair) string {
	if len(pairs) == 0 {
		return ""
	}
	texts := make([]string, len(pairs))
	for i, pair := range pairs {
		texts[i] = pair.GetName() + `="` + valueEscaper.Replace(pair.GetValue()) + `"`
	}
	return "{" + strings.Join(texts, ",") + "}"
}

func writeText(w io.Writer, families []family) {
	out := bufio.NewWriterSize(w, 16<<10)
	var lines []byte
	for _, f := range families {
		lines = append(lines, f.heading...)
		for i := range f.points {
			if p := &f.points[i]; f.id.Kind == papi.Distribution {
				lines = appendHistogram(lines, f.shape, f.series[i].text, p.Histogram)
			} else {
				lines = appendValue(appendName(lines, f.name, "", f.series[i].text), p.Value)
			}
			if _, err := out.Write(lines); err != nil {
				return // the scraper has gone
			}
			lines = lines[:0]
		}
	}
	_ = out.Flush()
}

func appendName(line []byte, name, suffix, labels string) []byte {
	return append(append(append(line, name...), suffix...), labels...)
}

func appendValue(line []byte, v papi.Value) []byte {
	line = append(line, ' ')
	if n, whole := v.Int(); whole {
		return append(strconv.AppendInt(line, n, 10), '\n')
	}
	return append(strconv.AppendFloat(line, v.Float(), 'g', -1, 64), '\n')
}

func appendCount(line []byte, n uint64) []byte {
	return append(strconv.AppendUint(append(line, ' '), n, 10), '\n')
}

func appendHistogram(lines []byte, s *shape, labels string, h *papi.Histogram) []byte {
	others, le := "", `{le="`
	if labels != "" {
		others, le = labels[:len(labels)-1], `,le="`
	}
	appendBucket := func(bound string, count uint64) {
		lines = append(append(appendName(lines, s.name, "_bucket", others), le...), bound...)
		lines = appendCount(append(lines, `"}`...), count)
	}
	for bound, count := range classicCounts(h, s.id.Unit) {
		appendBucket(bound.text, count)
	}
	appendBucket("+Inf", h.Count)
	lines = appendValue(appendName(lines, s.name, "_sum", labels), papi.FloatValue(h.Sum, papi.Cumulative))
	return appendCount(appendName(lines, s.name, "_count", labels), h.Count)
}
