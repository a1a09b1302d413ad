//go:build !sdeoff

package totals

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/sde"
)

func TestOnlyWholeNumbersHaveAWholeMedian(t *testing.T) {
	lib := sde.NewLibrary("medians")
	defer lib.Close()
	whole, halves := lib.Recorder("whole"), lib.Recorder("halves")
	for _, x := range []float64{1, 7, 7, 30} {
		whole.Record(x)
	}
	for _, x := range []float64{1, 7.5, 7.5, 30} {
		halves.Record(x)
	}
	warn := func(err error) { t.Error(err) }
	var text strings.Builder
	if err := Start([]string{"sde:::medians::*"}, warn).Stop(warn).WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	var report struct {
		Events []struct {
			Event string
			Value float64
		}
	}
	if err := json.Unmarshal([]byte(text.String()), &report); err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, e := range report.Events {
		got[e.Event] = e.Value
	}
	if got["sde:::medians::whole:MED"] != 7 || math.Abs(got["sde:::medians::halves:MED"]-7.5) > 0.075 {
		t.Errorf("got %v", got)
	}
}
