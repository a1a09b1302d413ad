package query

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// An Idleness is how long a rank ran with no operation on its GPU, in seconds.
type Idleness struct {
	Rank            int64   // profile.None in a run without ranks
	Time, GPU, Idle float64 // Idle is negative if operations overlap enough
}

// GPUIdleness subtracts the time of GPU operations from that of the threads that launched
// them, and adds up the threads of each rank. It reads only the values of the root.
func GPUIdleness(source profile.Source, locations string) ([]Idleness, error) {
	shape := source.Shape()
	selected, err := Locations(locations, shape)
	if err != nil {
		return nil, err
	}
	operations := gpuTimes(shape)
	if i := slices.IndexFunc(operations, func(m int) bool { return firstWord(shape.Metrics[m].Name) == allGPUOperations }); i >= 0 {
		operations = operations[i : i+1]
	}
	if operations == nil {
		return nil, errNoGPU
	}
	time, err := shape.Metric("time")
	if err != nil || slices.Contains(gpuTimes(shape), time) {
		return nil, errors.New("the profile has GPU time, but no time of its threads to subtract it from")
	}
	gpu, gpuErr := rootTotals(source, selected, operations...)
	cpu, cpuErr := rootTotals(source, selected, time)
	if err := cmp.Or(gpuErr, cpuErr); err != nil {
		return nil, err
	}
	ranks := map[int64]Idleness{}
	for i, l := range shape.Locations {
		if gpu[i] != 0 && l.Stream == profile.None && l.GPUContext == profile.None { // a stream repeats its threads' operations
			r := ranks[l.Rank]
			ranks[l.Rank] = Idleness{l.Rank, r.Time + cpu[i], r.GPU + gpu[i], r.Idle + cpu[i] - gpu[i]}
		}
	}
	if len(ranks) == 0 {
		return nil, errors.New("none of the selected threads has GPU time")
	}
	return slices.SortedFunc(maps.Values(ranks), func(a, b Idleness) int { return cmp.Compare(a.Rank, b.Rank) }), nil
}

// rootTotals adds up some metrics for each location.
func rootTotals(source profile.Source, locations []int32, metrics ...int) (totals []float64, err error) {
	totals = make([]float64, len(source.Shape().Locations))
	for i := 0; i < len(metrics) && err == nil; i++ {
		err = source.Scan(profile.Selection{Metric: metrics[i], Nodes: []profile.Node{profile.Root}, Locations: locations}, func(b *profile.Block) error {
			for i, l := range b.Locations {
				totals[l] += b.Total[i]
			}
			return nil
		})
	}
	return totals, err
}
