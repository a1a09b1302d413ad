// Package sourcelist reads the text form of the sampler's sources.
package sourcelist

import (
	"errors"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/papi"
)

// A Source is an event and how often to sample it.
type Source struct {
	Event  string
	N      int64 // a period, or samples a second
	ByRate bool
}

const defaultRate = 1000

// ErrEmpty is the error of a list without a source.
var ErrEmpty = errors.New("sampler: no event is named")

// Parse reads a list as sampler.ParseSources describes it.
func Parse(list string) ([]Source, error) {
	var sources []Source
	for _, text := range papi.SplitList(list) {
		source, err := parseOne(text)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	if len(sources) == 0 {
		return nil, ErrEmpty
	}
	return sources, nil
}

func parseOne(text string) (Source, error) {
	name, err := papi.ParseName(text)
	at := strings.LastIndexByte(text, '@')
	switch {
	case at >= 0 && !strings.Contains(text[at:], `"`):
	case err != nil:
		return Source{}, err
	case name.Component == "perf":
		return Source{text, defaultRate, true}, nil
	default:
		return Source{text, 1, false}, nil
	}
	if _, err := papi.ParseName(text[:at]); err != nil {
		return Source{}, err
	}
	digits, byRate := strings.CutSuffix(strings.ToLower(text[at+1:]), "hz")
	n, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || n < 1 {
		return Source{}, &papi.EventError{Event: text, Err: papi.ErrBadName, Reason: "@ takes a period such as 100, or a rate such as 1000Hz"}
	}
	return Source{text[:at], n, byRate}, nil
}
