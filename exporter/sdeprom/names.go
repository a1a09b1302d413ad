package sdeprom

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/sdekit/sdekit/exporter/internal/feed"
	"github.com/sdekit/sdekit/papi"
)

var unitWords = map[string]string{
	"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds",
	"By": "bytes", "J": "joules", "W": "watts", "%": "percent", "1": "",
}

// reservedEndings belong to counters and to the series of a histogram.
var reservedEndings = []string{"total", "count", "sum", "bucket", "created"}

// reservedLabels are set by the server, or belong to histograms and summaries.
var reservedLabels = []string{"job", "instance", "le", "quantile"}

func metricName(prefix string, f *feed.Family) string {
	name := words(prefix + " " + f.Library + " " + f.Name)
	if f.Kind == papi.Cumulative && len(name) > 0 && name[len(name)-1] == "total" {
		name = name[:len(name)-1]
	}
	if ending := words(spellUnit(f.Unit)); !slices.Equal(name[max(0, len(name)-len(ending)):], ending) {
		name = append(name, ending...)
	}
	if f.Kind == papi.Cumulative {
		name = append(name, "total")
	} else if len(name) == 0 || slices.Contains(reservedEndings, name[len(name)-1]) {
		name = append(name, "value")
	}
	if unicode.IsDigit(rune(name[0][0])) {
		name[0] = "_" + name[0]
	}
	return strings.Join(name, "_")
}

// annotation matches a unit in braces, which only says what is counted.
var annotation = regexp.MustCompile(`^\{[^}]*\}`)

func spellUnit(unit string) string {
	amount, per, isRate := strings.Cut(annotation.ReplaceAllString(unit, ""), "/")
	if word, known := unitWords[amount]; known {
		amount = word
	}
	if !isRate {
		return amount
	}
	if word, known := unitWords[per]; known {
		per = strings.TrimSuffix(word, "s")
	}
	return amount + " per " + per
}

// labelNames maps the names of a family's labels. One that needs no change keeps its name.
func labelNames(labels []string, points []papi.Point) map[string]*string {
	for _, p := range points { // a series may have come since the event was described
		for _, label := range p.Labels {
			if !slices.Contains(labels, label.Name) {
				labels = append(slices.Clip(labels), label.Name)
			}
		}
	}
	names := make(map[string]*string, len(labels))
	taken := slices.Clone(labels)
	for _, label := range labels {
		name := strings.Join(words(label), "_")
		if name == "" || unicode.IsDigit(rune(name[0])) || slices.Contains(reservedLabels, name) {
			name = "sde_" + name
		}
		for name != label && slices.Contains(taken, name) {
			name = feed.Distinguish(name, label)
		}
		names[label], taken = &name, append(taken, name)
	}
	return names
}

// words splits text at punctuation and at the capitals of camelCase, into lower-case
// ASCII that every scraper takes. Any other letter becomes a word for its code point.
func words(text string) []string {
	var spaced strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		switch {
		case !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteByte(' ')
		case r > unicode.MaxASCII:
			fmt.Fprintf(&spaced, " u%04x ", r)
		case i > 0 && unicode.IsUpper(r) && unicode.IsLower(runes[i-1]):
			spaced.WriteByte(' ')
			fallthrough
		default:
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}
