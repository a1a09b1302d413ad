package perf

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// event resolves what is between the slashes of "cpu/event=0x3c,inv/" or
// "cpu/mem-loads,ldlat=30/". Terms override those of a named event.
func (p pmu) event(terms string) (Event, *Error) {
	event := Event{Help: "An event of the PMU " + p.name + ".", nature: p.nature}
	var named, written []string
	for term := range strings.SplitSeq(terms, ",") {
		term = strings.TrimSpace(term)
		name, ok := findFold(p.eventNames(), term)
		if !ok {
			written = append(written, term)
			continue
		}
		if named != nil {
			return Event{}, badName("it names two events")
		}
		named = strings.Split(p.file("events", name), ",")
		event.Unit = p.file("events", name+".unit")
		if scale, err := strconv.ParseFloat(p.file("events", name+".scale"), 64); err == nil && scale != 1 {
			event.Scale = scale
		}
	}
	if g, ok := findGeneric(terms); ok && named == nil && g.nature == hardware && p.nature == hardware {
		event.Encodings = []Encoding{g.on(p)}
		return event, nil
	}
	config, err := p.encode(append(named, written...))
	event.Encodings = []Encoding{{Type: p.typ, Config: config, CPUs: p.cpus}}
	return event, err
}

func (p pmu) encode(terms []string) (config [3]uint64, err *Error) {
	unset := map[string]bool{} // what a named event leaves to the user, as "name=?"
	for _, term := range terms {
		name, text, hasValue := strings.Cut(strings.ToLower(term), "=")
		if text == "?" {
			unset[name] = true
			continue
		}
		delete(unset, name)
		if raw, ok := parseRaw(term); ok {
			config[0] = raw
			continue
		}
		field, err := p.field(name)
		if err != nil {
			return config, err
		}
		value, ok := uint64(1), true
		if hasValue {
			value, ok = parseNumber(text)
		}
		if !ok || !field.set(&config, value) {
			return config, badName("%s takes a number of %d bits, not %q", name, len(field.bits), text)
		}
	}
	if len(unset) > 0 {
		return config, badName("it needs a value for %s", strings.Join(slices.Sorted(maps.Keys(unset)), ", "))
	}
	return config, nil
}

// parseNumber reads decimal or hexadecimal. As in perf, 010 is ten.
func parseNumber(text string) (uint64, bool) {
	base := 10
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		text, base = digits, 16
	}
	n, err := strconv.ParseUint(text, base, 64)
	return n, err == nil
}

// A field is the place of one term in an event's config words.
type field struct {
	word int
	bits []int // from the value's lowest bit up
}

var configWords = []string{"config", "config1", "config2"}

func (p pmu) field(name string) (field, *Error) {
	var format string
	if file, ok := findFold(p.fieldNames(), name); ok {
		format = p.file("format", file)
	} else if slices.Contains(configWords, name) {
		format = name + ":0-63"
	} else {
		return field{}, &Error{Err: ErrUnknown, Reason: fmt.Sprintf("the PMU %s has no event or term %q (its terms are %s)",
			p.name, name, strings.Join(append(p.fieldNames(), configWords...), ", "))}
	}
	f, ok := parseField(format)
	if !ok {
		return field{}, unsupported(fmt.Sprintf("the term %s has the format %q, which cannot be set", name, format), "")
	}
	return f, nil
}

// parseField parses a format such as "config:0-7,32-35".
func parseField(format string) (field, bool) {
	word, ranges, _ := strings.Cut(format, ":")
	bits, ok := parseRanges(ranges, 63)
	f := field{word: slices.Index(configWords, word), bits: bits}
	return f, ok && f.word >= 0
}

// set reports whether the value fitted.
func (f field) set(config *[3]uint64, value uint64) bool {
	for _, bit := range f.bits {
		config[f.word] = config[f.word]&^(1<<bit) | value&1<<bit
		value >>= 1
	}
	return value == 0
}
