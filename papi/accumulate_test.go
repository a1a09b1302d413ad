package papi

import (
	"errors"
	"testing"

	"github.com/sdekit/sdekit/internal/registry"
)

func TestTotalThatMissedAnIntervalSaysSo(t *testing.T) {
	five, level := IntValue(5, Cumulative), IntValue(7, Instant)
	noTurn, undeclared, failed := InvalidValue(ErrNoValue), InvalidValue(registry.ErrUndeclared), InvalidValue(errors.New("failed"))
	for _, c := range []struct {
		intervals []Value
		want      string
	}{
		{[]Value{five, noTurn, five}, "10 (incomplete)"},
		{[]Value{noTurn, five}, "5 (incomplete)"},
		{[]Value{undeclared, undeclared, five, five}, "10"},
		{[]Value{five, failed, five}, "invalid (failed)"},
		{[]Value{noTurn, failed, five}, "invalid (failed)"},
		{[]Value{five, failed, noTurn, five}, "invalid (failed)"},
		{[]Value{level, noTurn}, "invalid (no value)"},
		{[]Value{failed, level}, "7"},
	} {
		var total Value
		for _, v := range c.intervals {
			total = accumulate(total, v)
		}
		if total.String() != c.want {
			t.Errorf("%v add up to %v, want %s", c.intervals, total, c.want)
		}
	}
}
