// Package page is what the parts of the report have in common: the run that they
// describe, and the questions that the browser asks of them.
package page

import (
	"errors"
	"math"
	"net/url"
	"os"
	"strconv"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
)

// A Run is what a report shows. Its functions are safe for concurrent use, and all
// but Trace do their work once, when they are first called.
type Run struct {
	Profile func() (profile.Source, error) // a trace has one too
	Lines   func() (profile.Source, error) // the same with its source lines, which may take as long again

	Before, After func() (profile.Source, error) // nil unless there are two runs to compare

	Trace func() (trace.Reader, error) // nil if there is none; each call gives a reader to close
	Waits func() (*waits.Result, error)

	Sources *os.Root // nil unless the user chose a folder
}

// Args are a question's arguments, from the browser or from [Part.Save].
type Args map[string]string

// Int returns an argument that is a whole number from 0 to below a limit. A missing one is 0.
func (a Args) Int(name string, limit int) (int, error) {
	if a[name] == "" && limit > 0 {
		return 0, nil
	}
	n, err := strconv.Atoi(a[name])
	if err != nil || n < 0 || n >= limit {
		return 0, errors.New("this run has no " + name + " " + strconv.Quote(a[name]))
	}
	return n, nil
}

// Key names a question with its arguments, as a URL does.
func (a Args) Key(question string) string {
	values := url.Values{}
	for name, value := range a {
		values.Set(name, value)
	}
	return question + "?" + values.Encode()
}

// A Question's answer is sent as JSON. It is safe for concurrent use.
type Question func(Args) (any, error)

// A Part answers the questions of some views. The zero Part has nothing to show.
type Part struct {
	Views     []string // the ids that its scripts register
	Questions map[string]Question

	// Save asks, through keep, the questions whose answers go into the single file.
	// It returns the level of detail that they give, in words, or nothing if that is all.
	Save func(keep func(question string, args Args) (any, error)) (detail string, err error)
}

// A Number is null in JSON where it is not finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if x := float64(n); !math.IsNaN(x) && !math.IsInf(x, 0) {
		return strconv.AppendFloat(nil, x, 'g', -1, 64), nil
	}
	return []byte("null"), nil
}
