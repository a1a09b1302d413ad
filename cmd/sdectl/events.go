package main

import (
	"errors"
	"strings"

	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/doctor"
)

// inOurTerms replaces the remedies that are written for Go programmers.
func inOurTerms(err error) error {
	e, ok := errors.AsType[*papi.EventError](err)
	if !ok || !strings.Contains(e.Remedy, "papi.") {
		return err
	}
	reworded := *e
	reworded.Remedy = "sdectl list shows the events"
	if strings.HasPrefix(e.Event, "sde:::") {
		reworded.Remedy = "sdectl list PID and sdectl list -- COMMAND show a program's events"
	}
	if errors.Is(e, papi.ErrScope) {
		reworded.Remedy = "count it inside the program, with package papi"
	}
	return &reworded
}

// explain says in a few words why an event has no value, and the rest in a footnote.
func explain(t *table.Writer, err error) string {
	finding := doctor.Explain("", inOurTerms(err))
	brief := string(finding.Status)
	if finding.Status == doctor.Failed {
		brief = "no value"
	}
	return brief + " " + t.Footnote(advice(finding))
}

func advice(f doctor.Finding) string {
	if f.Remedy == "" {
		return f.Cause
	}
	return f.Cause + ". Remedy: " + f.Remedy
}

// errorText is for the error column of programs.
func errorText(err error) any {
	if err == nil {
		return nil
	}
	return inOurTerms(err).Error()
}

func firstSentence(text string) string {
	if end := strings.Index(text, ". "); end >= 0 {
		return text[:end+1]
	}
	return text
}
