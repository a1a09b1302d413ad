package sde

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/sdekit/sdekit/internal/registry"
)

// An Option adds to a declaration. One that does not apply makes it a bad declaration.
type Option struct {
	kind        optionKind
	name, value string
	number      int
	fields      []string
}

type optionKind uint16

const (
	labelOption optionKind = 1 << iota
	helpOption
	unitOption
	combineOption
	limitOption
	totalsOption
	writableOption
	waitOption

	eventOptions = labelOption | helpOption | unitOption
)

// Label tells an instance of a library, or one of its sources, from others.
func Label(name, value string) Option { return Option{kind: labelOption, name: name, value: value} }

// Help describes an event in a sentence.
func Help(text string) Option { return Option{kind: helpOption, value: text} }

// Unit gives an event's unit: "s" for seconds and "By" for bytes, as in OpenTelemetry.
func Unit(unit string) Option { return Option{kind: unitOption, value: unit} }

// Combine gives an instant event a total when it has several sources.
func Combine(op Op) Option { return Option{kind: combineOption, number: int(op)} }

// Limit changes the most that an event holds: the label combinations of a Vec,
// the elements of a [Series], or the keys of a [CountingSet].
func Limit(n int) Option { return Option{kind: limitOption, number: n} }

// Totals names the fields of a [Struct] that are Cumulative. The name of a
// nested struct stands for all its fields.
func Totals(fields ...string) Option { return Option{kind: totalsOption, fields: fields} }

var (
	// Writable lets applications set a [Var], which must be an Instant sync/atomic integer.
	Writable = Option{kind: writableOption}

	// Wait marks a region as time that is not useful work.
	Wait = Option{kind: waitOption}
)

// A Kind says how a pull event's values relate to time.
type Kind uint8

const (
	// Cumulative events only go up, and readers see what they gained.
	Cumulative Kind = iota + 1
	// Instant events are levels, and readers see their present value.
	Instant
)

// An Op combines the members of a group, or the sources of an instant event.
type Op uint8

const (
	Sum = Op(registry.Sum)
	Min = Op(registry.Min)
	Max = Op(registry.Max)
)

func (op Op) check() error {
	if op < Sum || op > Max {
		return errors.New("the operation is not Sum, Min or Max")
	}
	return nil
}

func (op Op) describe(members []string) string {
	if op.check() != nil {
		return ""
	}
	return [...]string{Sum: "Sum", Min: "Minimum", Max: "Maximum"}[op] + " of " + strings.Join(members, ", ") + "."
}

// settings are a declaration with the options that the registry need not know.
type settings struct {
	registry.Declaration
	given  optionKind
	limit  int
	totals []string
}

func (s *settings) fail(err error) { s.Err = cmp.Or(s.Err, err) }

func collectOptions(what string, allowed optionKind, options []Option) (s settings) {
	for _, o := range options {
		if o.kind&^allowed != 0 {
			s.fail(fmt.Errorf("the option %v does not apply to a %s", o.kind, what))
			continue
		}
		s.given |= o.kind
		switch o.kind {
		case labelOption:
			s.Labels = append(s.Labels, registry.Label{Name: o.name, Value: o.value})
		case helpOption:
			s.Help = o.value
		case unitOption:
			s.Unit = o.value
		case combineOption:
			s.Combine = registry.Op(o.number)
			s.fail(Op(o.number).check())
		case limitOption:
			if s.limit = max(o.number, 0); s.limit == 0 {
				s.fail(errors.New("its Limit is not positive"))
			}
		case totalsOption:
			s.totals = append(s.totals, o.fields...)
		}
	}
	return s
}

func (k optionKind) String() string {
	names := [...]string{"Label", "Help", "Unit", "Combine", "Limit", "Totals", "Writable", "Wait"}
	return names[bits.TrailingZeros16(uint16(k))]
}

// eventSettings collects the options of an event, which takes those in extra beside the usual ones.
func eventSettings(name string, form registry.Form, extra optionKind, options []Option) settings {
	if form == registry.FormGauge {
		extra |= combineOption
	}
	s := collectOptions(form.String(), eventOptions|extra, options)
	s.Name, s.Form, s.Cumulative = name, form, form.Push()
	return s
}
