// Package summary answers for the first tab: what stands out in a run.
package summary

import (
	"slices"

	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// An answer has neither field if its finding does not apply.
type answer struct {
	Found  any    `json:"found,omitempty"`
	Failed string `json:"failed,omitempty"`
}

// New returns the summary. Each finding is a question, so that a slow one delays no other.
func New(run *page.Run) page.Part {
	questions := map[string]page.Question{}
	for name, find := range map[string]func(*page.Run) (any, error){
		"hot-path": hotPath, "imbalance": imbalance, "efficiency": factors, "waits": causes, "notes": notes, "trace-notes": traceNotes,
	} {
		questions["summary-"+name] = func(page.Args) (any, error) {
			found, err := find(run)
			if err != nil {
				// The other findings still hold, in the single file too.
				return answer{Failed: err.Error()}, nil //nolint:nilerr // it is in the answer
			}
			return answer{Found: found}, nil
		}
	}
	return page.Part{Views: []string{"summary"}, Questions: questions, Save: func(keep func(string, page.Args) (any, error)) (string, error) {
		for name := range questions {
			if _, err := keep(name, nil); err != nil {
				return "", err
			}
		}
		return "", nil
	}}
}

// notes lists what the readers lost or estimated.
func notes(run *page.Run) (any, error) {
	source, err := run.Profile()
	if err != nil {
		return nil, err
	}
	all := slices.Clone(source.Shape().Notes)
	if run.Before != nil {
		if source, err = run.Before(); err != nil {
			return nil, err
		}
		for _, text := range source.Shape().Notes {
			all = append(all, "in the earlier run, "+text)
		}
	}
	return orNothing(all), nil
}

func orNothing(notes []string) any {
	if len(notes) == 0 {
		return nil
	}
	return notes
}
