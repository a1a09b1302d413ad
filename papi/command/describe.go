package command

import (
	"strings"

	"github.com/sdekit/sdekit/internal/perf"
	"github.com/sdekit/sdekit/papi"
)

// Describe returns the name and unit of a value's event, as a [Stat] has them.
func Describe(v papi.Value) (name, unit string) {
	parsed, err := papi.ParseName(v.Event())
	if err != nil {
		return v.Event(), "" // a derived event
	}
	return strings.TrimSuffix(v.Event(), "?"), unitOf(parsed)
}

func unitOf(name papi.Name) string {
	if name.Component == "perf" {
		// papi.Events would try every perf event, and lists only some spellings.
		event, _ := perf.Resolve(name.Event)
		return event.Unit
	}
	if events := papi.Events(name.String()); len(events) > 0 && name.Statistic != "CNT" {
		return events[0].Unit
	}
	return ""
}
