package papi

import (
	"testing"
	"time"
)

func TestPollsRestForSlowReadingsButNotForOneStall(t *testing.T) {
	const stall = 40 * time.Millisecond
	start := time.Now()
	if got := new(poller).rest(start, stall, 0); got != restPerReading*stall {
		t.Errorf("without scenes the rest is %v", got)
	}
	p := new(poller)
	if got := p.rest(start, stall, captureBurst); got != 0 {
		t.Errorf("one stall hides the next %v", got)
	}
	if got := p.rest(start.Add(stall), stall, captureBurst); got != 0 {
		t.Errorf("two stalls hide the next %v", got)
	}
	const readings = 1000
	now := start
	for range readings {
		now = now.Add(stall)
		now = now.Add(p.rest(now, stall, captureBurst))
	}
	if share := float64(readings*stall) / float64(now.Sub(start)); share < 0.045 || share > 0.051 {
		t.Errorf("slow readings take %.3f of the time, want a twentieth", share)
	}
}
