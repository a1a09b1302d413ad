package main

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

// qualify makes perf events of the names in a list that have no component.
func qualify(list string) string {
	return listParts.ReplaceAllStringFunc(list, func(part string) string {
		if bare := listParts.ReplaceAllString(part, "$1$2"); bare == "" {
			return part
		}
		return "perf::" + part
	})
}
