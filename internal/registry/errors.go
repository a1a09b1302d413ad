package registry

import (
	"errors"
	"io/fs"
)

// Classes of error that papi passes on.
var (
	ErrBadName            = errors.New("bad event name")
	ErrUnknownEvent       = errors.New("unknown event")
	ErrUnsupported  error = &classError{"unsupported", errors.ErrUnsupported}
	ErrNotPermitted error = &classError{"not permitted", fs.ErrPermission}
	ErrScope              = errors.New("wrong scope")
	ErrNoValue            = errors.New("no value")
)

// A classError also matches an error of the standard library.
type classError struct {
	text     string
	standard error
}

func (e *classError) Error() string { return e.text }
func (e *classError) Unwrap() error { return e.standard }

// ErrorText words an error about an event. The reason and the remedy may be empty.
func ErrorText(event string, class error, reason, remedy string) string {
	text := event + ": " + class.Error()
	if reason != "" {
		text += ": " + reason
	}
	if remedy != "" {
		text += "; " + remedy
	}
	return text
}
