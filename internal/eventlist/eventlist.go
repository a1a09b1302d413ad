// Package eventlist rewrites lists of events as people type them.
package eventlist

import (
	"regexp"
	"strings"
)

const quotedText = `"(?:\\.|[^"\\])*"`

// listParts finds the parts of a list of events in which letters occur. Only a
// name as perf spells it is captured. Where several fit, the first wins.
var listParts = regexp.MustCompile(strings.Join([]string{
	`(?i:perf::|PAPI_)(?:/[^/]*/|[^\s,()])*`,
	`\w+::(?:` + quotedText + `|\{(?:` + quotedText + `|[^}])*\}|[^\s,()])*`,
	`(\w+/[^/\s:]*/[^\s,()]*)`, // a PMU's terms, which have commas
	`[\pL\d_./-]+\s*=`,         // the title of a derived event
	`[\d.][\w.]*`,
	`(\pL[^\s,()]*)`,
}, "|"))

// Qualify makes perf events of the names in a list that have no component.
func Qualify(list string) string {
	return listParts.ReplaceAllStringFunc(list, func(part string) string {
		if bare := listParts.ReplaceAllString(part, "$1$2"); bare == "" {
			return part
		}
		return "perf::" + part
	})
}

// CutCadence splits an event from the @PERIOD or @RATEHz after it, which may be empty.
func CutCadence(source string) (event, cadence string) {
	if at := strings.LastIndexByte(source, '@'); at >= 0 && !strings.Contains(source[at:], `"`) {
		return source[:at], source[at:]
	}
	return source, ""
}

// Await marks the software-defined events in a list as ones that may not exist
// yet, and returns those that were not so marked already.
func Await(list string) (marked string, events []string) {
	marked = listParts.ReplaceAllStringFunc(list, func(part string) string {
		event, cadence := CutCadence(part)
		if !strings.HasPrefix(strings.ToLower(event), "sde::") || strings.HasSuffix(event, "?") {
			return part
		}
		events = append(events, event)
		return event + "?" + cadence
	})
	return marked, events
}

var quoted = regexp.MustCompile(quotedText)

// IsPattern reports whether one item of a list has a * that stands for any text.
// In a derived event it would multiply.
func IsPattern(item string) bool {
	name, _, _ := strings.Cut(quoted.ReplaceAllString(item, ""), "{")
	return strings.Contains(name, "*") && !strings.Contains(name, "=")
}
