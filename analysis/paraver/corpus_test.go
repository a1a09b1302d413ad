package paraver

import (
	"math"
	"testing"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/testenv"
)

// The useful times are ClockTalk's, in microseconds.
func TestCorpus(t *testing.T) {
	for name, want := range map[string]struct {
		counts               Counts
		runtime, mean, worst float64
	}{
		"epoch/epoch_1proc.prv.gz":        {Counts{3468, 4048, 576}, 21898659.14, 21882362.82, 21882362.82},
		"epoch/epoch_2proc.prv.gz":        {Counts{6985, 8147, 1156}, 11528373.56, 11456696.18, 11484151.34},
		"epoch/epoch_4proc.prv.gz":        {Counts{15007, 17579, 2556}, 6082352.21, 5921167.02, 5999910.80},
		"epoch/epoch_16proc.prv.gz":       {Counts{61391, 72005, 10556}, 2339560.72, 2226119.73, 2242981.13},
		"planted-late-receiver/trace.prv": {Counts{40, 44, 4}, 232000, 132000, 142000},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Open(testenv.Corpus(t, "paraver/"+name))
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			d := r.Definitions()
			var (
				useful, since = make([]time.Duration, len(d.Locations)), make([]time.Duration, len(d.Locations))
				kinds         [trace.Post + 1]int64
				awaited       int64
			)
			err = trace.Verify(r, func(e *trace.Event, depth int) {
				if kinds[e.Kind]++; e.Flags&trace.Awaited != 0 {
					awaited++
				}
				switch {
				case e.Kind == trace.Enter && depth == 1, e.Kind == trace.Leave && depth == 0:
					useful[e.Location] += e.Time - since[e.Location]
				case e.Kind > trace.Leave && depth != 2:
					t.Fatalf("%+v is outside a call", *e)
				}
				since[e.Location] = e.Time
			})
			if s := r.Status(); err != nil || s.Incomplete || s.Notes != nil {
				t.Fatal(err, s)
			}
			if n := want.counts.Messages; r.Counts() != want.counts || kinds[trace.Send] != n || kinds[trace.Receive] != n || kinds[trace.Sent] != awaited {
				t.Errorf("records %v, want %v; events %v, %d awaited", r.Counts(), want.counts, kinds, awaited)
			}
			var mean, worst float64
			for _, u := range useful {
				mean, worst = mean+float64(u)/1e3/float64(len(useful)), max(worst, float64(u)/1e3)
			}
			runtime := float64(d.End-d.Start) / 1e3
			if math.Abs(runtime-want.runtime)+math.Abs(mean-want.mean)+math.Abs(worst-want.worst) > 0.02 {
				t.Errorf("runtime %.2f, useful mean %.2f and max %.2f; want %+v", runtime, mean, worst, want)
			}
		})
	}
}
