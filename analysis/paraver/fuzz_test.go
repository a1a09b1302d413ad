package paraver

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Records in any order and at any times, which often tie, still make a proper stream.
func TestAnyRecords(t *testing.T) {
	rank, moment := rapid.IntRange(1, 2), rapid.IntRange(0, 12)
	eventType := rapid.SampledFrom([]int{40000001, 40000002, 40000003, 40000012, 50000001, 50000001, 50000001, 60000019})
	value := rapid.SampledFrom([]int{0, 0, 0, 1, 3, 4, 5, 8, 31})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(twoRanks)
		for range rapid.IntRange(0, 40).Draw(t, "lines") {
			if rapid.IntRange(0, 3).Draw(t, "kind") > 0 {
				text = fmt.Appendf(text, "2:1:1:%d:1:%d:%d:%d\n", rank.Draw(t, "rank"), moment.Draw(t, "time"), eventType.Draw(t, "type"), value.Draw(t, "value"))
				continue
			}
			text = append(text, '3')
			for range 2 {
				text = fmt.Appendf(text, ":1:1:%d:1:%d:%d", rank.Draw(t, "rank"), moment.Draw(t, "logical"), moment.Draw(t, "physical"))
			}
			text = append(text, ":8:0\n"...)
		}
		r, err := fromText(string(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		awaited := map[uint64]bool{}
		err = trace.Verify(r, func(e *trace.Event, _ int) {
			if e.Kind == trace.Send {
				awaited[e.ID] = e.Flags&trace.Awaited != 0
			} else if e.Kind == trace.Sent && !awaited[e.ID] {
				t.Fatalf("%+v completes no send", *e)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9]{0,24}`).Draw(t, "digits")
		stop := rapid.Byte().Filter(func(b byte) bool { return b < '0' || b > '9' }).Draw(t, "stop")
		want, _ := strconv.ParseUint(digits, 10, 64)
		if len(digits) > 19 {
			want = math.MaxUint64
		}
		if got, end := number(append(append([]byte(digits), stop), "12345678"...), 0); got != want || end != len(digits) {
			t.Errorf("%d up to %d", got, end)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(exchange, false)
	f.Add(zipped(exchange), true)
	f.Add(twoRanks+"2:1:1:1:1:1:60000019:4:40000003:1:50000003:31:60000019:0\n", true)
	f.Fuzz(func(t *testing.T, text string, counters bool) {
		if r, err := fromText(text, Options{Counters: counters}); err == nil {
			defer r.Close()
			if err := trace.Verify(r, nil); err != nil && !errors.Is(err, errLongLine) {
				t.Fatal(err)
			}
		}
	})
}
