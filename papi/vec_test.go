//go:build !sdeoff

package papi_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestSelectorsPickSeries(t *testing.T) {
	lib, p := newLibrary(t, sde.Label("server", "a"))
	requests := lib.CounterVec("requests", []string{"method", "code"})
	set := startSet(t, papi.Process, under(p+"requests",
		"", "{code=200}", "{method=GET,code=200}", "{server=a}", "{server=b}", `{method="a,b}"}`, "{code=}", "{code=500}")...)
	requests.With("GET", "200").Add(1)
	requests.With("PUT", "200").Add(10)
	requests.With("a,b}", "").Add(100)
	sibling(t, p).Counter("requests").Add(1000)
	wantInts(t, read(t, set), 1111, 11, 1, 111, 0, 100, 1100, 0)
	wantRefusal(t, papi.Process, p+"requests{cod=200}", papi.ErrUnknownEvent, `no label "cod"`)
}

func TestGaugeAndRecorderVecs(t *testing.T) {
	lib, p := newLibrary(t)
	queues := []string{"queue"}
	plain, deepest, wait := lib.GaugeVec("plain", queues), lib.GaugeVec("deepest", queues, sde.Combine(sde.Max)), lib.RecorderVec("wait", queues)
	set := startSet(t, papi.Process, under(p, "plain", "plain{queue=c}", "plain{queue=b}", "deepest", "wait:CNT", "wait:MAX", "wait{queue=a}:MAX")...)
	for queue, x := range map[string]float64{"a": 3, "b": 8} {
		plain.With(queue).Set(x)
		deepest.With(queue).Set(-x)
		wait.With(queue).Record(x)
	}
	values := read(t, set)
	wantError(t, values[0].Err(), papi.ErrNoValue, "sde.Combine")
	wantError(t, values[1].Err(), papi.ErrNoValue, "matches")
	wantInts(t, values[2:], 8, -3, 2, 8, 3)
}

func TestVecPastItsLimitHasOneOverflowSeries(t *testing.T) {
	for limit, options := range map[int][]sde.Option{3: {sde.Limit(3)}, 10_000: nil} {
		lib, p := newLibrary(t)
		users := lib.CounterVec("users", []string{"id"}, options...)
		set := startSet(t, papi.Process, p+"users", p+"users{sde_overflow=true}", p+"users{id=0}", misuseEvent(t, p, "over-limit"))
		together(4, func(int) {
			for id := range limit + 5 {
				users.With(strconv.Itoa(id)).Inc()
			}
		})
		users.With("0").Inc()
		wantInts(t, read(t, set), int64(4*(limit+5)+1), 20, 5, 20)
		metrics, err := papi.Snapshot(t.Context(), p+"users")
		if must(t, err); len(metrics[0].Points) != limit+1 {
			t.Errorf("%d series with a limit of %d", len(metrics[0].Points), limit)
		}
		lib.Close()
	}
}

func TestVecSendsBadLabelsToTheOverflowSeries(t *testing.T) {
	lib, p := newLibrary(t)
	users := lib.CounterVec("users", []string{"id"})
	set := startSet(t, papi.Process, p+"users{sde_overflow=true}", misuseEvent(t, p, "bad-labels"))
	users.With().Inc()
	users.With("a", "b").Inc()
	users.With(strings.Repeat("x", 4097)).Inc()
	users.With(strings.Repeat("x", 4096)).Inc()
	wantInts(t, read(t, set), 3, 3)
}
