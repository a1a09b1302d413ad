//go:build !sdeoff

package papi_test

import (
	"math"
	"testing"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestMinimalScenario(t *testing.T) {
	lib, p := newLibrary(t)
	counter := int64(40)
	sde.Var(lib, "example", &counter, sde.Cumulative)
	values, err := papi.Measure(papi.Process, func() { counter += 7 }, p+"example")
	if err != nil {
		t.Fatal(err)
	}
	wantInts(t, values, 7)
}

// simpleWorkload is the producer of PAPI's Simple test.
type simpleWorkload struct {
	low, high, iterations int64
	value                 float64
}

// simpleAnswers are PAPI's readings after each step.
var simpleAnswers = []simpleWorkload{
	{0, 1, 2, 0.653676}, {2, 1, 9, 3.160483}, {2, 2, 13, 4.400648}, {7, 3, 33, 10.286250}, {21, 4, 83, 25.162759},
	{29, 8, 122, 36.454895}, {29, 9, 126, 37.965891}, {29, 9, 130, 39.680220}, {29, 9, 135, 41.709039}, {34, 13, 176, 53.453990},
}

// step iterates a chaotic map. The conversions forbid fused multiply-add, which would change its course.
func (w *simpleWorkload) step(i int) {
	x := 0.87 * float64(i)
	if x > 1 {
		x = 1 / x
	}
	if x < 1e-6 {
		x += 0.3579
	}
	for {
		x2 := float64(x * x)
		y := float64(42.53*float64(x2*x2)) - float64(67*float64(x2*x)) + float64(25*x2) + x/2.15
		if y = float64(y * y); y < 0.01 {
			y = 0.5 - y
		}
		x = y
		w.iterations++
		switch {
		case y < 0.1:
			w.low++
		case y > 0.9:
			w.high++
		default:
			if w.value += y; 0.61 < y && y < 0.69 {
				return
			}
		}
	}
}

func TestSimpleScenario(t *testing.T) {
	lib, p := newLibrary(t)
	var w simpleWorkload
	sde.Var(lib, "LOW", &w.low, sde.Cumulative)
	sde.Var(lib, "HIGH", &w.high, sde.Cumulative)
	sde.Var(lib, "ITERATIONS", &w.iterations, sde.Cumulative)
	sde.Var(lib, "VALUE", &w.value, sde.Instant)
	set := startSet(t, papi.Process, p+"LOW", p+"HIGH", p+"ITERATIONS", p+"VALUE")
	for i, want := range simpleAnswers {
		w.step(i)
		values := read(t, set)
		wantInts(t, values[:3], want.low, want.high, want.iterations)
		if got := values[3].Float(); !(math.Abs(got-want.value) < 1e-5) {
			t.Errorf("step %d: VALUE = %v, want %v", i, got, want.value)
		}
	}
}
