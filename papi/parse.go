package papi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sdekit/sdekit/internal/registry"
)

// maxNameBytes limits one event name or derived event.
const maxNameBytes = 1 << 20

// ParseName parses the name of one event that is not derived.
func ParseName(text string) (Name, error) {
	s := scanner{strings.TrimSpace(text)}
	name, err := s.name()
	if err == nil && s.rest != "" {
		err = s.unexpected()
	}
	if err != nil {
		return Name{}, badName(text, err)
	}
	return name, nil
}

func badName(text string, reason error) error {
	return &EventError{Event: fmt.Sprintf("%.200q", text), Err: ErrBadName, Reason: reason.Error()}
}

// SplitList splits a list of events at commas and line ends, other than those in
// quotes, braces and a raw perf event's slashes. It drops spaces around them,
// and empty ones.
func SplitList(list string) []string {
	var events []string
	for list != "" {
		end := spanUntil(list, func(r rune) bool { return r == ',' || r == '\n' })
		if event := strings.TrimSpace(list[:end]); event != "" {
			events = append(events, event)
		}
		list = list[min(end+1, len(list)):]
	}
	return events
}

// spanUntil returns the length of text before the first stop that is outside
// quotes, braces and a raw perf event's slashes.
func spanUntil(text string, stop func(rune) bool) int {
	var quoted, escaped, inBraces, inPerf, inSlashes bool
	previous := ' '
	for i, r := range text {
		switch {
		case quoted:
			quoted, escaped = escaped || r != '"', !escaped && r == '\\'
		case !inBraces && !inSlashes && stop(r):
			return i
		case r == '"':
			quoted = true
		case r == '{' || r == '}':
			inBraces = r == '{'
		case r == '/' && inPerf:
			inSlashes = !inSlashes
		case unicode.IsSpace(r):
			inPerf = inSlashes
		case !inBraces && previous != ':' && !isWordRune(previous) && hasPrefixFold(text[i:], "perf::"):
			inPerf = true
		}
		previous = r
	}
	return len(text)
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '.' || r == '/' || r == '-'
}

// A scanner reads names from the front of its text.
type scanner struct{ rest string }

func (s *scanner) take(token string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, token)
	return found
}

func (s *scanner) takeBytes(n int) (taken string) {
	taken, s.rest = s.rest[:n], s.rest[n:]
	return taken
}

func (s *scanner) takeWhile(keep func(rune) bool) string {
	return s.takeBytes(len(s.rest) - len(strings.TrimLeftFunc(s.rest, keep)))
}

func (s *scanner) skipSpace() bool { return s.takeWhile(unicode.IsSpace) != "" }

func (s *scanner) unexpected() error {
	if s.rest == "" {
		return errors.New("it ends too soon")
	}
	if s.rest[0] == '*' && (len(s.rest) == 1 || !isWordRune(rune(s.rest[1]))) {
		return errors.New("* is for patterns, which only papi.Events and papi.Snapshot take")
	}
	r, _ := utf8.DecodeRuneInString(s.rest)
	return fmt.Errorf("unexpected %q at %.40q; put a name or label with such characters in double quotes", r, s.rest)
}

// word reads a name or a label's value, quoted or not.
func (s *scanner) word() (string, error) {
	if !strings.HasPrefix(s.rest, `"`) {
		if word := s.takeWhile(isWordRune); word != "" {
			return word, nil
		}
		return "", s.unexpected()
	}
	quoted, err := strconv.QuotedPrefix(s.rest)
	if err != nil {
		return "", fmt.Errorf("%.40s is not a complete quoted string", s.rest)
	}
	return strconv.Unquote(s.takeBytes(len(quoted)))
}

// errNoComponent is for a lone word, which the caller may find among the events.
var errNoComponent = errors.New("it does not begin with a component, as sde:::LIBRARY::EVENT and perf::EVENT do")

func (s *scanner) name() (n Name, err error) {
	if len(s.rest) > maxNameBytes {
		return n, fmt.Errorf("it is longer than %d bytes", maxNameBytes)
	}
	first := s.takeWhile(isWordRune)
	switch {
	case first != "" && (s.take(":::") || s.take("::")):
		n.Component = strings.ToLower(first)
		err = s.event(&n)
	case hasPrefixFold(first, presetPrefix):
		n.Component, n.Event = "perf", strings.ToUpper(first)+s.perfEvent()
	default:
		return n, errNoComponent
	}
	n.Optional = s.take("?")
	return n, err
}

func (s *scanner) perfEvent() string {
	const prefix = "perf::" // tells spanUntil that slashes pair up
	stop := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("?,()", r) }
	return s.takeBytes(spanUntil(prefix+s.rest[:min(len(s.rest), registry.MaxTextBytes)], stop) - len(prefix))
}

func (s *scanner) event(n *Name) (err error) {
	switch n.Component {
	case "perf":
		if n.Event = s.perfEvent(); n.Event == "" || n.Event[0] == ':' {
			return errors.New("perf:: has no event after it")
		}
		return nil
	case "go":
		if n.Event = s.takeWhile(isWordRune); n.Event == "" {
			return s.unexpected()
		}
		if s.take(":") {
			n.Event += ":" + s.takeWhile(func(r rune) bool { return isWordRune(r) || r == '*' })
		}
	case "sde":
		if n.Library, err = s.word(); err != nil {
			return err
		}
		if !s.take("::") {
			return errors.New("the form is sde:::LIBRARY::EVENT, with double quotes around a name that has other characters than letters, digits and _./-")
		}
		fallthrough
	default:
		if n.Event, err = s.word(); err != nil {
			return err
		}
	}
	return s.suffixes(n)
}

// suffixes reads a selector and a statistic, in either order.
func (s *scanner) suffixes(n *Name) (err error) {
	for hasSelector := false; err == nil; {
		switch {
		case !hasSelector && s.take("{"):
			hasSelector = true
			n.Labels, err = s.selector()
		case n.Statistic == "" && s.take(":"):
			if n.Statistic = strings.ToUpper(s.takeWhile(isWordRune)); n.Statistic == "" {
				return s.unexpected()
			}
			_, err = registry.ParseStatistic(n.Statistic)
		default:
			return nil
		}
	}
	return err
}

func (s *scanner) selector() (labels []Label, err error) {
	for s.skipSpace(); !s.take("}"); s.skipSpace() {
		var label Label
		if label.Name, err = s.word(); err != nil {
			return nil, err
		}
		if s.skipSpace(); !s.take("=") {
			return nil, fmt.Errorf("the label %q has no =", label.Name)
		}
		if s.skipSpace(); !strings.HasPrefix(s.rest, ",") && !strings.HasPrefix(s.rest, "}") {
			if label.Value, err = s.word(); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(labels, func(l Label) bool { return l.Name == label.Name }) {
			return nil, fmt.Errorf("the label %q is given twice", label.Name)
		}
		if labels = append(labels, label); len(labels) > registry.MaxLabels {
			return nil, fmt.Errorf("it has more than %d labels", registry.MaxLabels)
		}
		if s.skipSpace(); !s.take(",") && !strings.HasPrefix(s.rest, "}") {
			return nil, s.unexpected()
		}
	}
	slices.SortFunc(labels, func(a, b Label) int { return cmp.Compare(a.Name, b.Name) })
	return labels, nil
}

// statistic returns the statistic of a name that was parsed.
func (n Name) statistic() registry.Statistic {
	stat, _ := registry.ParseStatistic(n.Statistic)
	return stat
}

func (n Name) selector() registry.Labels {
	selector := make(registry.Labels, len(n.Labels))
	for i, label := range n.Labels {
		selector[i] = registry.Label(label)
	}
	return selector
}
