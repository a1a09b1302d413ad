//go:build !sdeoff

package region

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func observedBoard(tb testing.TB) *Board {
	b := NewBoard()
	tb.Cleanup(Observe(b))
	return b
}

// park holds n goroutines in r until the test ends.
func park(tb testing.TB, r *Region, n int) {
	var inside, left sync.WaitGroup
	release := make(chan struct{})
	inside.Add(n)
	for range n {
		left.Go(func() {
			defer End(Enter(r))
			inside.Done()
			<-release
		})
	}
	inside.Wait()
	tb.Cleanup(func() { close(release); left.Wait() })
}

func TestSightingsAreNeverTorn(t *testing.T) {
	b := observedBoard(t)
	var cycle [7]*Region // its length is prime to the rings'
	for i := range cycle {
		cycle[i] = New("", string(rune('0'+i)), nil, Work)
	}
	var quit atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer quit.Store(true)
	wg.Go(func() {
		for i := 0; !quit.Load(); i++ {
			End(Enter(cycle[i%len(cycle)]))
		}
	})
	for checked := 0; checked < 5000; {
		_, listed := b.Survey().Result()
		for _, g := range listed {
			stays := append([]Stay{g.Stay}, g.Recent[:]...)
			for i, later := range stays[:MaxRecent] {
				if earlier := stays[i+1]; earlier.Path != nil && later.Path != nil {
					checked++
					if from, to := earlier.Path.Name().Region[0]-'0', later.Path.Name().Region[0]-'0'; (from+1)%7 != to {
						t.Fatalf("region %d was seen after %d", to, from)
					}
				}
			}
		}
	}
}

func TestAFullBoardCountsTheRestAndListsTheOddOneOut(t *testing.T) {
	b := observedBoard(t)
	// The race detector makes so many goroutines slow, so most of the board is taken beforehand.
	const room = 2 * MaxListed
	b.used.Store(MaxFollowed - room)
	crowd, odd := New("", "crowd", nil, Wait), New("", "odd", nil, Work)
	park(t, crowd, room-1)
	park(t, odd, 1)
	park(t, crowd, 5)
	survey := b.Survey()
	census, listed := survey.Result()
	last := listed[len(listed)-1]
	if survey.Unfollowed != 5 || len(listed) > MaxListed || last.Path.Name() != odd.Name() || census[listed[0].Path] != room-1 {
		t.Errorf("%d unfollowed, %d listed, the last in %v, census %v", survey.Unfollowed, len(listed), last.Path.Name(), census)
	}
}

func TestSweepRemovesTheExitedFromEarlierSurveys(t *testing.T) {
	b := observedBoard(t)
	r := New("", "r", nil, Work)
	var inside sync.WaitGroup
	release := make(chan struct{})
	inside.Add(2)
	for _, ends := range []bool{true, false} {
		go func() {
			span := Enter(r)
			inside.Done()
			if <-release; ends {
				End(span)
			}
		}()
	}
	inside.Wait()
	survey := b.Survey()
	close(release)
	for deadline := time.Now().Add(20 * time.Second); len(b.free) < 2; time.Sleep(time.Millisecond) {
		if b.Sweep(); time.Now().After(deadline) {
			t.Fatal("goroutines that exited are still on the board")
		}
	}
	if census, listed := survey.Result(); len(listed) != 1 || census[listed[0].Path] != 1 {
		t.Errorf("want only the goroutine that went on to end its region, got %v", census)
	}
}

func BenchmarkRegionOnABoard(b *testing.B) {
	observedBoard(b)
	r := New("", "r", nil, Work)
	for b.Loop() {
		End(Enter(r))
	}
}

func BenchmarkSurvey(b *testing.B) {
	for name, n := range map[string]int{"4": 4, "10000": 10_000} {
		b.Run(name, func(b *testing.B) {
			board := observedBoard(b)
			park(b, New("", "r", nil, Wait), n)
			for b.Loop() {
				board.Survey()
			}
		})
	}
}
