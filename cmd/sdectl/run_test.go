package main

import (
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/instrument"
)

func TestOurFlagsAreToldFromTheGoCommands(t *testing.T) {
	for _, c := range []struct {
		cmd              *cobra.Command
		line, ours, rest string
	}{
		{newRun(), "-o d -tags x --trace -e=faults ./app -o y --trace", "output=d trace=true events=[faults]", "-tags x ./app -o y --trace"},
		{newGoTest(), "./... -trace t.out --instrument a,b -run -o --output d -args -o", "output=d trace=false instrument=[a,b]", "./... -trace t.out -run -o -args -o"},
		{newGoTest(), "-o x.test -c .", "output=sde-output", "-o x.test -c ."},
		{newGoBuild(), "-o app -filter f .", "filter=f", "-o app ."},
	} {
		rest, err := takeOwnFlags(c.cmd, strings.Fields(c.line))
		if got := strings.Join(rest, " "); err != nil || got != c.rest {
			t.Errorf("%s: passed on %q, %v", c.line, got, err)
		}
		for setting := range strings.FieldsSeq(c.ours) {
			name, want, _ := strings.Cut(setting, "=")
			if got := c.cmd.Flag(name).Value.String(); got != want {
				t.Errorf("%s: %s is %s", c.line, name, got)
			}
		}
	}
}

func TestASummarySaysWhatIsMissing(t *testing.T) {
	var out strings.Builder
	cmd := newRun()
	cmd.SetErr(&out)
	summarizeRun(cmd, "run", []instrument.Process{{Dir: "run", Files: []string{"totals.json"}, Events: []instrument.Total{
		{Event: "sde:::cache::hits", Value: "14"}, {Event: "sde:::cache::load", Error: "it panicked"},
	}}})
	contains(t, out.String(), "run lacks the end", "there is no profile", "hits     14", "load      -  it panicked", "wrote totals.json in run")
}

func TestAMisspeltKernelEventIsFoundBeforeTheBuild(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("kernel events need Linux")
	}
	if err := checkSources("sde:::later::declared@1,cpu-clock@100Hz"); err != nil {
		t.Error(err)
	}
	if err := checkSources("cpu-clock,page-fauls@1"); err == nil || !strings.Contains(err.Error(), "page-faults") {
		t.Errorf("got %v, and no suggestion", err)
	}
}
