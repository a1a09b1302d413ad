package papi

import (
	"errors"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/internal/glob"
	"github.com/sdekit/sdekit/internal/registry"
)

// A pattern picks events by name, or by a glob in which * stands for any text.
type pattern struct {
	text   string
	glob   string // in canonical spelling, without suffixes
	isGlob bool
	name   Name // of a glob, only its component if it has one, and its suffixes
	err    error
}

func parsePattern(text string) *pattern {
	p := &pattern{text: text}
	if p.isGlob = spanUntil(text, func(r rune) bool { return r == '*' }) < len(text); !p.isGlob {
		p.name, p.err = ParseName(text)
		p.glob = p.name.bare().String()
		return p
	}
	s := scanner{strings.TrimSuffix(text, "?")}
	if first := s.takeWhile(isWordRune); first != "" && (s.take(":::") || s.take("::")) {
		p.name.Component = strings.ToLower(first)
		if p.glob = p.name.Component + ":::"; p.name.Component == "perf" {
			p.glob = "perf::"
		}
	} else if p.glob = first; hasPrefixFold(first, presetPrefix) {
		p.name.Component = "perf"
	}
	body := s.rest[:spanUntil(s.rest, func(r rune) bool { return r == '{' })]
	if i := strings.LastIndex(body, ":"); i > 0 && body[i-1] != ':' && i < len(body)-1 {
		if _, err := registry.ParseStatistic(strings.ToUpper(body[i+1:])); err == nil {
			body = body[:i]
		}
	}
	p.glob += s.takeBytes(len(body))
	err := s.suffixes(&p.name)
	if err == nil && s.rest != "" {
		err = errors.New("a selector must come last")
	}
	if err != nil {
		p.err = badName(text, err)
	}
	return p
}

// mayMatch spares listing a component that the pattern rules out.
func (p *pattern) mayMatch(component string) bool {
	return p.err == nil && (p.name.Component == "" || p.name.Component == component)
}

// A selection is the events, and their series, that any of some patterns picks.
type selection struct {
	patterns []*pattern
	exact    map[string][]*pattern
	loose    []*pattern
}

func newSelection(lists []string) *selection {
	s := &selection{exact: map[string][]*pattern{}}
	for _, list := range lists {
		for _, text := range SplitList(list) {
			s.patterns = append(s.patterns, parsePattern(text))
		}
	}
	if len(s.patterns) == 0 {
		s.patterns = []*pattern{parsePattern("*")}
	}
	for _, p := range s.patterns {
		if p.isGlob || p.name.Component == "perf" {
			s.loose = append(s.loose, p)
		} else {
			s.exact[p.glob] = append(s.exact[p.glob], p)
		}
	}
	return s
}

// selectors returns one for each pattern that picks the event.
func (s *selection) selectors(component, event string) (selectors []registry.Labels) {
	for _, p := range slices.Concat(s.exact[event], s.loose) {
		if p.mayMatch(component) && (p.glob == event || matchEvent(p.glob, component, event)) {
			selectors = append(selectors, p.name.selector())
		}
	}
	return selectors
}

func matchEvent(wanted, component, name string) bool {
	if component == "perf" {
		return glob.Match(strings.ToLower(wanted), strings.ToLower(name))
	}
	return glob.Match(wanted, name) || strings.Contains(name, `"`) && glob.Match(wanted, strings.ReplaceAll(name, `"`, ""))
}
