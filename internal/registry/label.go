package registry

import (
	"cmp"
	"slices"
	"strconv"
)

// A Label is one dimension of an event's series.
type Label struct{ Name, Value string }

// Labels are sorted by name. A missing label is the same as an empty one.
type Labels []Label

// OverflowLabel marks the series that stands for all that did not fit.
var OverflowLabel = Label{"sde_overflow", "true"}

// With returns a sorted copy of l with more labels.
func (l Labels) With(more ...Label) Labels {
	all := slices.Concat(l, more)
	slices.SortStableFunc(all, func(a, b Label) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func (l Labels) value(name string) string {
	for _, label := range l {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}

func (l Labels) match(selector Labels) bool {
	for _, wanted := range selector {
		if l.value(wanted.Name) != wanted.Value {
			return false
		}
	}
	return true
}

// key is equal for the labels of one series.
func (l Labels) key() string {
	key := make([]byte, 0, 128)
	for _, label := range l {
		if label.Value != "" {
			for _, text := range [...]string{label.Name, label.Value} {
				key = append(append(strconv.AppendInt(key, int64(len(text)), 10), ':'), text...)
			}
		}
	}
	return string(key)
}
