package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/sdekit/sdekit/internal/eventlist"
	"github.com/sdekit/sdekit/internal/termtext"
	"github.com/sdekit/sdekit/papi"
)

// A variable is a setting's name in the environment.
type variable string

const (
	eventsVariable variable = "SDE_EVENTS"
	sampleVariable variable = "SDE_SAMPLE"
	traceVariable  variable = "SDE_TRACE"
	outputVariable variable = "SDE_OUTPUT"
)

const defaultOutput = "sde-output"

type settings struct {
	events, sample []string
	trace          bool
	output         string
}

func readSettings() settings {
	return settings{eventsVariable.list(), sampleVariable.list(), traceVariable.isOn(), cmp.Or(outputVariable.text(), defaultOutput)}
}

// text drops the spaces and carriage returns that files of variables leave.
func (v variable) text() string {
	text := strings.TrimSpace(os.Getenv(string(v)))
	if text != "" && (os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid()) {
		v.warn(errors.New("ignored in a set-user-ID or set-group-ID program"))
		return ""
	}
	return text
}

func (v variable) list() []string {
	if text := v.text(); text != "" {
		return papi.SplitList(eventlist.Qualify(text))
	}
	return nil
}

func (v variable) isOn() bool {
	switch text := v.text(); strings.ToLower(text) {
	case "1", "true", "on", "yes":
		return true
	case "", "0", "false", "off", "no":
	default:
		v.warn(fmt.Errorf("%.80q is neither 1 nor 0; %s says where files go", text, outputVariable))
	}
	return false
}

func (v variable) warn(err error) { warn("%s: %v", v, err) }

var warned sync.Map

// warn says each thing once.
func warn(format string, args ...any) {
	text := termtext.Printable(strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "; "))
	if _, said := warned.LoadOrStore(text, true); !said {
		fmt.Fprintln(os.Stderr, "sdekit agent:", text)
	}
}
