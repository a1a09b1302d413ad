//go:build amd64 || arm64

package perftest

// Execute runs that many instructions, give or take a few.
func Execute(instructions uint64) {
	// Assembly cannot be preempted, so let the scheduler in now and then.
	const perRound, batch = 2, 100_000
	for rounds := instructions / perRound; rounds > 0; rounds -= min(rounds, batch) {
		loop(min(rounds, batch))
	}
}

func loop(rounds uint64)
