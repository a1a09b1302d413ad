//go:build !sdeoff

package forkjoin

import (
	"testing"
	"time"
)

const pause = 20 * time.Millisecond

func TestIdleTimeIncludesOpenSpells(t *testing.T) {
	s := start(t, Config{Workers: 3})
	awaitAllParked(t, s)
	defer expect(t, map[string]float64{"idle_workers": 3, "serial_time": 0})()
	begun := time.Now()
	total, one := watch(t, "idle_time", "", ""), watch(t, "idle_time", ",worker=1", "")
	concurrent := watch(t, "concurrent_idle_time", "", "")
	time.Sleep(pause)
	for name, got := range map[string]float64{"total / 3": total() / 3, "one worker": one(), "concurrent": concurrent()} {
		if most := time.Since(begun); got < pause.Seconds() || got > most.Seconds() {
			t.Errorf("%s: %v s, want between %v and %v", name, got, pause, most)
		}
	}
}

func TestSerialWorkTicks(t *testing.T) {
	s := start(t, Config{Workers: 2})
	awaitAllParked(t, s)
	s.Run(func(*Worker) {
		defer expect(t, map[string]float64{"idle_workers": 1, "concurrent_idle_time": 0})()
		serial, ticks := watch(t, "serial_time", "", ""), watch(t, "serial_ticks", "", "")
		for deadline := time.Now().Add(time.Minute); ticks() < 5 && time.Now().Before(deadline); {
			time.Sleep(serialTick)
		}
		if ticks() < 5 || serial() < 3*serialTick.Seconds() {
			t.Errorf("%v ticks in %v s; want 5, a millisecond or more apart", ticks(), serial())
		}
	})
}

func TestTicksStopAtRest(t *testing.T) {
	s := start(t, Config{Workers: 2})
	s.Run(func(*Worker) { time.Sleep(3 * serialTick) })
	ticking := func() bool {
		s.idleness.mu.Lock()
		defer s.idleness.mu.Unlock()
		return s.idleness.ticking
	}
	for deadline := time.Now().Add(time.Minute); ticking(); time.Sleep(serialTick) {
		if time.Now().After(deadline) {
			t.Fatal("the timer still runs")
		}
	}
}
