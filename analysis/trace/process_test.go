package trace_test

import (
	"testing"

	"github.com/sdekit/sdekit/analysis/trace"
)

func TestProcessNamesOnlyWhatIsKnown(t *testing.T) {
	for want, p := range map[string]trace.Process{
		"trace.out":    {Program: "trace.out", Rank: -1},
		"rank 0":       {},
		"a pid 7 on h": {Program: "a", PID: 7, Host: "h", Rank: -1},
	} {
		if got := p.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
