package summary

import (
	"errors"
	"reflect"
	"testing"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/analysis/waits"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

func TestFindingsSayWhatWasLostAndWhatFailed(t *testing.T) {
	noted := func(notes ...string) *profile.Profile {
		b := profile.NewBuilder()
		b.Notes = notes
		return b.Profile()
	}
	part := New(&page.Run{
		Profile: func() (profile.Source, error) { return noted("3 samples were lost"), nil },
		Trace:   func() (trace.Reader, error) { return nil, errors.New("the file has gone") },
		Waits:   func() (*waits.Result, error) { return &waits.Result{Profile: noted("5 events were lost")}, nil },
	})
	got := map[string]any{}
	if _, err := part.Save(func(question string, args page.Args) (any, error) {
		a, err := part.Questions[question](args)
		got[question] = a
		return a, err
	}); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"summary-notes":       answer{Found: []string{"3 samples were lost"}},
		"summary-trace-notes": answer{Found: []string{"5 events were lost"}},
		"summary-efficiency":  answer{Failed: "the file has gone"},
		"summary-hot-path":    answer{}, "summary-imbalance": answer{}, "summary-waits": answer{},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
