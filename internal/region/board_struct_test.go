//go:build (amd64 || arm64) && !go1.28 && !purego && !race && !sdeoff

package region

import (
	"testing"
	"time"
)

func TestAFullBoardGivesAwayTheSlotsOfTheExited(t *testing.T) {
	b := observedBoard(t)
	b.used.Store(MaxFollowed - 1)
	b.hand.Store(MaxFollowed - reclaimTries)
	r := New("", "r", nil, Work)
	go func() { End(Enter(r)) }()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(time.Millisecond) {
		if n := b.notices[MaxFollowed-1].Load(); n != nil && n.goroutine.Exited() {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the goroutine was not seen to exit")
		}
	}
	defer End(Enter(r))
	survey := b.Survey()
	if census, _ := survey.Result(); survey.Unfollowed != 0 || len(census) != 1 {
		t.Errorf("%d unfollowed, census %v", survey.Unfollowed, census)
	}
}
