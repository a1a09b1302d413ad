package main

import "github.com/sdekit/sdekit/sde"

func countingSet(t *trial, d data) {
	keys := d.table()
	set := sde.NewCountingSet[int64](t.library(), "keys")
	for _, key := range keys {
		set.Insert(int64(key))
	}
	n := t.loop(func(from, to int) {
		for i := from; i < to; i++ {
			set.Insert(int64(keys[uint(i)%tableLen]))
		}
	})
	var total int64
	for _, count := range set.Counts() {
		total += count
	}
	t.expect(float64(total), tableLen+n)
}
