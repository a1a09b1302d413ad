package papi

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// A Value is one event's reading: a number, or the reason why there is none.
// The zero Value is invalid.
type Value struct {
	bits      uint64
	uncovered float32
	form      valueForm
	kind      Kind
	marks     Mark
	origin    *origin
}

type valueForm uint8

const (
	invalidForm valueForm = iota
	intForm
	floatForm
)

// origin is what rarely changes from one reading to the next, kept apart so
// that a Value is three words.
type origin struct {
	event string
	scope Scope
	err   error
}

// A Mark is a set of reasons why a valid [Value] is not exact.
type Mark uint8

const (
	// Scaled values were counted part of the time and extrapolated; see [Value.Coverage].
	Scaled Mark = 1 << iota
	// UserOnly values leave out what happened in kernel mode.
	UserOnly
	// Approximate values are quantiles taken from buckets; a Recorder's are within 1%.
	Approximate
	// OutOfRange values have no bound on their error: quantiles beyond the buckets,
	// and sums of values far too small beside those before the interval.
	OutOfRange
	// Incomplete values miss some of what happened, as when a limit was reached.
	Incomplete
)

func (m Mark) String() string {
	var words []string
	for bit, word := range [...]string{"scaled", "user mode only", "approximate", "out of range", "incomplete"} {
		if m&(1<<bit) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, ", ")
}

// IntValue returns an exact whole reading, for a [Meter] to report.
func IntValue(n int64, kind Kind) Value {
	return Value{bits: uint64(n), form: intForm, kind: kind}
}

// FloatValue returns an exact reading, for a [Meter] to report. Times are in seconds.
func FloatValue(x float64, kind Kind) Value {
	return Value{bits: math.Float64bits(x), form: floatForm, kind: kind}
}

// InvalidValue returns a reading that failed, for a [Meter] to report.
func InvalidValue(err error) Value {
	return Value{origin: &origin{err: err}}
}

// WithMarks returns v with more marks.
func (v Value) WithMarks(marks Mark) Value {
	v.marks |= marks
	return v
}

// WithCoverage returns v as counted for that fraction of the time, and marked
// [Scaled] if it is below 1. The caller has scaled the number.
func (v Value) WithCoverage(fraction float64) Value {
	if fraction < 1 {
		v.uncovered = float32(1 - fraction)
		v.marks |= Scaled
	}
	return v
}

// Int returns the value, and whether it is valid and a whole number that fits.
func (v Value) Int() (int64, bool) {
	if v.form == intForm {
		return int64(v.bits), true
	}
	if x := v.Float(); x == math.Trunc(x) && math.Abs(x) < 1<<63 {
		return int64(x), true
	}
	return 0, false
}

// Float returns the value, or NaN if it is invalid.
func (v Value) Float() float64 {
	switch v.form {
	case intForm:
		return float64(int64(v.bits))
	case floatForm:
		return math.Float64frombits(v.bits)
	default:
		return math.NaN()
	}
}

// Err says why the value is invalid, and is nil if it is valid.
func (v Value) Err() error {
	switch {
	case v.form != invalidForm:
		return nil
	case v.origin == nil || v.origin.err == nil:
		return ErrNoValue
	default:
		return v.origin.err
	}
}

// Event returns the event's name as it was given to the set; for a derived
// event, the part before the equals sign.
func (v Value) Event() string {
	if v.origin == nil {
		return ""
	}
	return v.origin.event
}

// Scope returns whose activity was counted.
func (v Value) Scope() Scope {
	if v.origin == nil {
		return Process
	}
	return v.origin.scope
}

// Kind returns how a valid value relates to time. It is [Cumulative] if the
// values of two intervals add up, as a Recorder's :CNT does and a ratio does not.
func (v Value) Kind() Kind { return v.kind }

// Exact reports whether the value is valid and has no marks.
func (v Value) Exact() bool { return v.form != invalidForm && v.marks == 0 }

// Marks returns the reasons why the value is not exact.
func (v Value) Marks() Mark { return v.marks }

// Coverage returns the fraction of the time that the event was counted: 1
// unless the value is [Scaled], and 0 if it is invalid.
func (v Value) Coverage() float64 {
	if v.form == invalidForm {
		return 0
	}
	return 1 - float64(v.uncovered)
}

// String returns the number with its marks, or why there is none.
func (v Value) String() string {
	if err := v.Err(); err != nil {
		return "invalid (" + err.Error() + ")"
	}
	text := strconv.FormatFloat(v.Float(), 'g', 6, 64)
	if n, ok := v.Int(); ok {
		text = strconv.FormatInt(n, 10)
	}
	if v.marks != 0 {
		text += " (" + v.marks.String() + ")"
	}
	return text
}

// MarshalJSON writes an object with the keys event and value, and with marks,
// coverage and error where they apply. The value is null if it is invalid.
func (v Value) MarshalJSON() ([]byte, error) {
	object := struct {
		Event    string  `json:"event,omitempty"`
		Value    any     `json:"value"`
		Marks    string  `json:"marks,omitempty"`
		Coverage float64 `json:"coverage,omitempty"`
		Error    string  `json:"error,omitempty"`
	}{Event: v.Event(), Marks: v.marks.String()}
	if n, ok := v.Int(); ok {
		object.Value = n
	} else if err := v.Err(); err != nil {
		object.Error = err.Error()
	} else if math.IsInf(v.Float(), 0) {
		object.Error = "infinite"
	} else {
		object.Value = v.Float()
	}
	if v.marks&Scaled != 0 {
		object.Coverage = v.Coverage()
	}
	return json.Marshal(object)
}
