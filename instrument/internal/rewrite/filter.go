package rewrite

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sdekit/sdekit/internal/glob"
)

const (
	maxFilterBytes = 16 << 20
	maxWildcards   = 1000 // each is tried on every function
)

// A Filter chooses functions by their regions' names, LIBRARY::FUNCTION.
type Filter struct {
	exact     map[string]rule
	wildcards []rule
}

type rule struct {
	pattern string
	line    int
	exclude bool
}

// ParseFilter reads lines of "exclude PATTERN" and "include PATTERN". A # begins a comment.
func ParseFilter(r io.Reader) (*Filter, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFilterBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFilterBytes {
		return nil, fmt.Errorf("the filter is larger than %d MiB", maxFilterBytes>>20)
	}
	f := &Filter{exact: map[string]rule{}}
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(text))) {
		number++
		if err := f.add(line, number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return f, nil
}

func (f *Filter) add(line string, number int) error {
	line, _, _ = strings.Cut(line, "#")
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}
	if !utf8.ValidString(line) || strings.ContainsFunc(strings.Join(words, ""), unicode.IsControl) {
		return fmt.Errorf("%.40q is not plain text; save the filter as UTF-8", line)
	}
	verb := strings.ToLower(words[0])
	if len(words) != 2 || verb != "exclude" && verb != "include" {
		return fmt.Errorf(`want "exclude PATTERN" or "include PATTERN", not %.80q`, strings.TrimSpace(line))
	}
	r := rule{hidePointer(words[1]), number, verb == "exclude"}
	switch {
	case strings.Contains(r.pattern, "*"):
		if f.wildcards = append(f.wildcards, r); len(f.wildcards) > maxWildcards {
			return fmt.Errorf("more than %d patterns have a *", maxWildcards)
		}
	case strings.Contains(r.pattern, "::"):
		f.exact[r.pattern] = r
	default:
		return fmt.Errorf("%.80q can match nothing: names are PACKAGE::FUNCTION, and * stands for any package", words[1])
	}
	return nil
}

// hidePointer keeps the star of (*T).Method from being a wildcard.
func hidePointer(name string) string { return strings.ReplaceAll(name, "(*", "(\x00") }

// Keeps reports whether a function is wrapped. The last rule that matches
// decides, and without one it is. The filter may be nil.
func (f *Filter) Keeps(name string) bool {
	if f == nil {
		return true
	}
	name = hidePointer(name)
	exact := f.exact[name]
	for _, r := range slices.Backward(f.wildcards) {
		if r.line > exact.line && glob.Match(r.pattern, name) {
			return !r.exclude
		}
	}
	return !exact.exclude
}
