package papi

import (
	"strconv"
	"strings"
)

// A Name is a parsed event name.
type Name struct {
	Component string  // "sde", "perf", "go", or that of a registered component
	Library   string  // of an sde event
	Event     string  // unquoted; for perf, all that follows "perf::", or a preset such as PAPI_TOT_INS
	Labels    []Label // the selector, sorted by name
	Statistic string  // in upper case without its colon, such as "P99"; empty if there is none
	Optional  bool    // written with a final "?"
}

// A Label is one dimension of an event's series.
type Label struct{ Name, Value string }

const presetPrefix = "PAPI_"

// String returns the name in its canonical spelling.
func (n Name) String() string {
	var text string
	switch n.Component {
	case "sde":
		text = "sde:::" + quote(n.Library) + "::" + quote(n.Event)
	case "perf":
		text = n.Event
		if !strings.HasPrefix(text, presetPrefix) {
			text = "perf::" + text
		}
	case "go":
		text = "go:::" + n.Event
	default:
		text = n.Component + ":::" + quote(n.Event)
	}
	if len(n.Labels) > 0 {
		pairs := make([]string, len(n.Labels))
		for i, label := range n.Labels {
			pairs[i] = quote(label.Name) + "=" + quote(label.Value)
		}
		text += "{" + strings.Join(pairs, ",") + "}"
	}
	if n.Statistic != "" {
		text += ":" + n.Statistic
	}
	if n.Optional {
		text += "?"
	}
	return text
}

// quote returns word as it is written in a name.
func quote(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !isWordRune(r) }) {
		return strconv.Quote(word)
	}
	return word
}

// bare returns the name of the whole event.
func (n Name) bare() Name { return Name{Component: n.Component, Library: n.Library, Event: n.Event} }

func (n Name) sameEvent(other Name) bool {
	n.Optional, other.Optional = false, false
	if n.Component == "perf" {
		return strings.EqualFold(n.String(), other.String())
	}
	return n.String() == other.String()
}
