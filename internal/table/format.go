package table

import (
	"errors"
	"slices"
	"strings"
)

// A Format is a way to write a table. A *Format can be a command's flag.
type Format string

// The formats. Text is for people; the others are unrounded.
const (
	Text Format = "table"
	CSV  Format = "csv"
	JSON Format = "json"
)

// Formats returns the names that [Format.Set] takes.
func Formats() []string { return []string{string(Text), string(CSV), string(JSON)} }

// Set takes a format's name in any letter case.
func (f *Format) Set(name string) error {
	name = strings.ToLower(name)
	if !slices.Contains(Formats(), name) {
		return errors.New("the formats are " + strings.Join(Formats(), ", "))
	}
	*f = Format(name)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the flag's argument in help texts.
func (*Format) Type() string { return "FORMAT" }
