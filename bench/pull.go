package main

import (
	"strconv"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func pullCounter(t *trial) {
	x := new(int64)
	sde.Var(t.library(), "x", x, sde.Cumulative)
	set := t.start(papi.Process, t.event("x"))
	n := timeVariable(t, x)
	t.expect(t.read(set), n)
}

func plainVariable(t *trial) {
	x := new(int64)
	n := timeVariable(t, x)
	t.expect(float64(*x), n)
}

// timeVariable is one copy of the loop for both sides: at a cycle a turn, where
// the code lies matters more than what it does.
//
//go:noinline
func timeVariable(t *trial, x *int64) (operations int) {
	return t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			*x++
		}
	})
}

func readPull(t *trial) {
	lib := t.library()
	x := new([8]int64)
	var events []string
	for i := range x {
		name := "x" + strconv.Itoa(i)
		sde.Var(lib, name, &x[i], sde.Cumulative)
		events = append(events, t.event(name))
	}
	set := t.start(papi.Process, events...)
	last := make([]papi.Value, len(x))
	n := t.loop(func(from, to int) {
		values := last // a local, as a caller's would be
		for i := from; i < to; i++ {
			// Written out, since a C compiler unrolls this loop and Go's does not.
			x[0], x[1], x[2], x[3] = x[0]+1, x[1]+1, x[2]+1, x[3]+1
			x[4], x[5], x[6], x[7] = x[4]+1, x[5]+1, x[6]+1, x[7]+1
			var err error
			values, err = set.Read(values[:0])
			t.must(err)
		}
	})
	for _, v := range last {
		t.expect(v.Float(), n)
	}
}
