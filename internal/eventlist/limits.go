package eventlist

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sdekit/sdekit/papi"
)

// maxHertz keeps a client of the agent from spending much of the program's time.
const maxHertz = 10_000

// maxSampled is how many events one profile can have.
const maxSampled = 16

// CheckRoom says why an item cannot be sampled beside others, if it cannot.
func CheckRoom(others []string, item string) error {
	if len(others) >= maxSampled {
		return fmt.Errorf("%.80q is one too many: at most %d events can be sampled", item, maxSampled)
	}
	if slices.ContainsFunc(others, func(other string) bool { return eventOf(other) == eventOf(item) }) {
		return fmt.Errorf("%s is named twice", eventOf(item))
	}
	return nil
}

func eventOf(item string) string {
	event, _ := CutCadence(item)
	if name, err := papi.ParseName(event); err == nil {
		name.Optional = false
		return name.String()
	}
	return event
}

// CheckRecording says why the agent would not record these items for a client, whatever their events.
func CheckRecording(items []string) error {
	for i, item := range items {
		if err := CheckRoom(items[:i], item); err != nil {
			return err
		}
		if tooFast(item) {
			return fmt.Errorf("%s: the agent samples at %d Hz at most", item, maxHertz)
		}
	}
	return nil
}

// IsPerf reports whether an item is the kernel's to sample.
func IsPerf(item string) bool {
	event, _ := CutCadence(item)
	name, _ := papi.ParseName(event)
	return name.Component == "perf"
}

func tooFast(item string) bool {
	event, cadence := CutCadence(strings.ToLower(item))
	digits, byRate := strings.CutSuffix(strings.TrimPrefix(cadence, "@"), "hz")
	n, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil:
		return false // it has the default
	case byRate:
		return n > maxHertz
	default:
		isClock := IsPerf(item) && (strings.Contains(event, "cpu-clock") || strings.Contains(event, "task-clock"))
		return isClock && n < int64(time.Second)/maxHertz
	}
}
