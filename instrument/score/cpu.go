package score

import (
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

const profileFile = "profile.pb.gz"

var measuringCode = regexp.MustCompile(`^(github\.com/sdekit/)?sdekit/(internal|sde|papi|sampler|tracer|agent)[./]|\._sdeAuto`)

// ownCPUSeconds is the time that a CPU profile shows in the program's own code.
// It is 0 without a usable profile, which scoring can do without.
func ownCPUSeconds(path string) float64 {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return 0
	}
	column, err := p.SampleIndexByName("perf::cpu-clock")
	if err != nil {
		return 0
	}
	measuring := map[*profile.Function]bool{}
	for _, f := range p.Function {
		measuring[f] = measuringCode.MatchString(f.Name)
	}
	var own time.Duration
	for _, s := range p.Sample {
		if isOwn(s, measuring) {
			own += time.Duration(s.Value[column])
		}
	}
	return own.Seconds()
}

// isOwn is false too of the runtime's background work, which the agent may have caused.
func isOwn(s *profile.Sample, measuring map[*profile.Function]bool) (own bool) {
	for _, location := range s.Location {
		for _, line := range location.Line {
			if measuring[line.Function] {
				return false
			}
			own = own || strings.Contains(line.Function.Name, ".") && !strings.HasPrefix(line.Function.Name, "runtime.")
		}
	}
	return own
}
