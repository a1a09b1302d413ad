package feed

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sdekit/sdekit/papi"
)

var title = regexp.MustCompile(`^([^\s=:"(]+)\s*=`)

// Split returns an event's library, or else its component, and the rest of its
// name. A derived event has only its title.
func Split(event string) (library, rest string) {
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
	given   map[ID]string
}

func (n *names) assign(all []Family) {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := make(map[string]bool, len(all))
	for i := range all {
		if name, ok := n.given[all[i].ID]; ok && !taken[name] {
			all[i].Exported, taken[name] = name, true
		}
	}
	n.given = make(map[ID]string, len(all))
	for i := range all {
		f := &all[i]
		for f.Exported == "" {
			if name := n.propose(f); taken[name] {
				f.Name = Distinguish(f.Name, f.Event+f.Part)
			} else {
				f.Exported, taken[name] = name, true
			}
		}
		n.given[f.ID] = f.Exported
	}
}

// Text makes s valid UTF-8 and keeps different strings different: an invalid
// byte becomes U+FFFD and two hexadecimal digits, and U+FFFD itself is doubled.
func Text(s string) string {
	if !strings.ContainsRune(s, utf8.RuneError) { // which also finds invalid bytes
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

func (f *Family) makeText() {
	f.Library, f.Name, f.Unit, f.Help = Text(f.Library), Text(f.Name), Text(f.Unit), Text(f.Help)
	labels := make([]string, len(f.Labels))
	for i, name := range f.Labels {
		labels[i] = Text(name)
	}
	f.Labels = labels
	for _, points := range [...][]papi.Point{f.Points, f.Unread} {
		for i := range points {
			for j, label := range points[i].Labels {
				points[i].Labels[j] = papi.Label{Name: Text(label.Name), Value: Text(label.Value)}
			}
		}
	}
}
