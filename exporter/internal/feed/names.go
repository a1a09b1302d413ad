package feed

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sdekit/sdekit/papi"
)

var title = regexp.MustCompile(`^([^\s=:"(]+)\s*=`)

// Split returns an event's library, or else its component, and the rest of its
// name. A derived event has only its title.
func Split(event string) (library, rest string) {
	if plain, ok := strings.CutPrefix(event, "sde:::"); ok { // most need no parser
		if library, rest, _ = strings.Cut(plain, "::"); isWord(library) && isWord(rest) {
			return library, rest
		}
	}
	name, err := papi.ParseName(event)
	if err != nil {
		if match := title.FindStringSubmatch(event); match != nil {
			return "", match[1]
		}
		return "", event
	}
	if library, rest = name.Library, name.Event; name.Component != "sde" {
		library = name.Component
	}
	if name.Component == "go" {
		rest = strings.NewReplacer("/", ".", ":", ".").Replace(strings.TrimPrefix(rest, "/"))
	}
	for _, label := range name.Labels {
		rest += "." + label.Name + "." + label.Value
	}
	if name.Statistic != "" {
		rest += "." + strings.ToLower(name.Statistic)
	}
	return library, rest
}

func isWord(text string) bool { return !strings.ContainsAny(text, `":{? `) }

// Optional lets an sde event be declared later. Any other event stays as it is.
func Optional(event string) string {
	if name, err := papi.ParseName(event); err == nil && name.Component == "sde" && !name.Optional {
		name.Optional = true
		return name.String()
	}
	return event
}

// Join puts a library, if there is one, before a name.
func Join(library, name string) string {
	if library == "" {
		return name
	}
	return library + "." + name
}

// Distinguish returns a variant of a name that was taken. It depends only on its
// arguments, so that every process picks the same.
func Distinguish(name, owner string) string {
	return fmt.Sprintf("%s_%08x", name, crc32.ChecksumIEEE([]byte(owner)))
}

// names lets a family keep its exported name for as long as it exists.
type names struct {
	propose func(*Family) string
	mu      sync.Mutex
	given   []givenName // in the order of the last reading
}

type givenName struct {
	ID
	name string
}

func (n *names) assign(all []Family) {
	n.mu.Lock()
	defer n.mu.Unlock()
	unchanged := len(all) == len(n.given)
	for i := 0; unchanged && i < len(all); i++ {
		unchanged = all[i].ID == n.given[i].ID
	}
	if !unchanged {
		n.given = n.resolve(all)
	}
	for i := range all {
		all[i].Exported = n.given[i].name
	}
}

func (n *names) resolve(all []Family) []givenName {
	earlier := make(map[ID]string, len(n.given))
	for _, g := range n.given {
		earlier[g.ID] = g.name
	}
	given, taken := make([]givenName, len(all)), make(map[string]bool, len(all))
	for i := range all {
		given[i].ID = all[i].ID
		if name, ok := earlier[all[i].ID]; ok && !taken[name] {
			given[i].name, taken[name] = name, true
		}
	}
	for i, f := range all {
		for given[i].name == "" {
			if name := n.propose(&f); taken[name] {
				f.Name = Distinguish(f.Name, f.Event+f.Part)
			} else {
				given[i].name, taken[name] = name, true
			}
		}
	}
	return given
}

// Text makes s valid UTF-8 and keeps different strings different: an invalid
// byte becomes U+FFFD and two hexadecimal digits, and U+FFFD itself is doubled.
func Text(s string) string {
	if !needsCare(s) {
		return s
	}
	var text strings.Builder
	for i, r := range s {
		text.WriteRune(r)
		switch {
		case r != utf8.RuneError:
		case strings.HasPrefix(s[i:], string(utf8.RuneError)):
			text.WriteRune(r)
		default:
			fmt.Fprintf(&text, "%02x", s[i])
		}
	}
	return text.String()
}

// needsCare reports whether s has more than ASCII.
func needsCare(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

func (f *Family) makeText() {
	f.Library, f.Name, f.Unit, f.Help = Text(f.Library), Text(f.Name), Text(f.Unit), Text(f.Help)
	if slices.ContainsFunc(f.Labels, needsCare) {
		f.Labels = slices.Clone(f.Labels) // other families may share them
		for i, name := range f.Labels {
			f.Labels[i] = Text(name)
		}
	}
	for _, points := range [...][]papi.Point{f.Points, f.Unread} {
		for i := range points {
			for j, label := range points[i].Labels {
				if needsCare(label.Name) || needsCare(label.Value) {
					points[i].Labels[j] = papi.Label{Name: Text(label.Name), Value: Text(label.Value)}
				}
			}
		}
	}
}
