package wire

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

// Text is a string that survives JSON though it is not UTF-8, by being quoted as in Go.
type Text string

// MarshalText quotes the text if it has to.
func (t Text) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(t)) && !strings.HasPrefix(string(t), `"`) {
		return []byte(t), nil
	}
	return strconv.AppendQuote(nil, string(t)), nil
}

// UnmarshalText undoes MarshalText.
func (t *Text) UnmarshalText(data []byte) (err error) {
	text := string(data)
	if strings.HasPrefix(text, `"`) {
		text, err = strconv.Unquote(text)
	}
	*t = Text(text)
	return err
}

// Texts converts strings for sending.
func Texts(all []string) []Text { return Each(all, func(s string) Text { return Text(s) }) }

// Strings undoes [Texts].
func Strings(all []Text) []string { return Each(all, func(t Text) string { return string(t) }) }

// Each converts a slice. An empty one becomes nil.
func Each[From, To any](all []From, convert func(From) To) []To {
	if len(all) == 0 {
		return nil
	}
	converted := make([]To, len(all))
	for i, one := range all {
		converted[i] = convert(one)
	}
	return converted
}

// A float travels as its bits, because JSON has no NaN or infinity.
type float uint64

func encodeFloat(x float64) float { return float(math.Float64bits(x)) }
func (f float) decode() float64   { return math.Float64frombits(uint64(f)) }

// classes are the errors that [errors.Is] finds on both sides, the narrower first.
var classes = []struct {
	name string
	err  error
}{
	{"undeclared", registry.ErrUndeclared},
	{"bad-name", papi.ErrBadName},
	{"unknown-event", papi.ErrUnknownEvent},
	{"unsupported", papi.ErrUnsupported},
	{"not-permitted", papi.ErrNotPermitted},
	{"scope", papi.ErrScope},
	{"no-value", papi.ErrNoValue},
}

// An Error keeps an error's text and class, and the parts of a [papi.EventError].
type Error struct {
	Text                  Text
	Class                 string `json:",omitempty"`
	Event, Reason, Remedy Text   `json:",omitempty"`
}

// EncodeError returns nil for nil.
func EncodeError(err error) *Error {
	if err == nil {
		return nil
	}
	encoded := &Error{Text: Text(err.Error())}
	if e, ok := errors.AsType[*papi.EventError](err); ok && e.Event != "" && e.Error() == err.Error() {
		encoded = &Error{Text: Text(e.Err.Error()), Event: Text(e.Event), Reason: Text(e.Reason), Remedy: Text(e.Remedy)}
	}
	for _, class := range classes {
		if errors.Is(err, class.err) {
			encoded.Class = class.name
			break
		}
	}
	return encoded
}

// Decode returns nil for nil.
func (e *Error) Decode() error {
	if e == nil {
		return nil
	}
	var err error = &farError{text: string(e.Text)}
	for _, class := range classes {
		if class.name == e.Class {
			if err = class.err; err.Error() != string(e.Text) {
				err = &farError{string(e.Text), class.err}
			}
		}
	}
	if e.Event == "" {
		return err
	}
	return &papi.EventError{Event: string(e.Event), Err: err, Reason: string(e.Reason), Remedy: string(e.Remedy)}
}

type farError struct {
	text  string
	class error
}

func (e *farError) Error() string { return e.text }
func (e *farError) Unwrap() error { return e.class }
