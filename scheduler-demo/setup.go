package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"runtime"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A setup is a workload and the scheduler that runs it. Commands share its flags.
type setup struct {
	workload
	workers  int
	queueLen int
	topology string
}

const machineTopology = "machine"

func defaultSetup() setup {
	return setup{
		workload: workload{chains: 20, forks: 1000, tasks: 20, kib: 4096},
		workers:  runtime.GOMAXPROCS(0), queueLen: 16, topology: machineTopology,
	}
}

// addFlags declares a flag for each field, with its present value as the
// default. A command that chooses queueLen itself leaves it 0, and has no -queue.
func (s *setup) addFlags(flags *flag.FlagSet) {
	flags.IntVar(&s.workers, "workers", s.workers, "number of workers")
	if s.queueLen != 0 {
		flags.IntVar(&s.queueLen, "queue", s.queueLen, "tasks that a worker's queue holds")
	}
	flags.StringVar(&s.topology, "topology", s.topology, "the machine's caches, or cores per cache such as 2,2")
	flags.IntVar(&s.chains, "chains", s.chains, "number of independent chains")
	flags.IntVar(&s.forks, "forks", s.forks, "forks in each chain")
	flags.IntVar(&s.tasks, "tasks", s.tasks, "tasks in each fork")
	flags.IntVar(&s.kib, "size", s.kib, "`KiB` of data in each chain")
	flags.DurationVar(&s.serial, "serial", s.serial, fmt.Sprintf("plant %d serial phases, each of this `duration`, such as 50ms", checkpoints))
}

// start checks the setup, starts its scheduler and describes both on out.
func (s setup) start(out io.Writer) (*forkjoin.Scheduler, error) {
	if s.workers < 1 || s.queueLen < 1 {
		return nil, errors.New("-workers and -queue must be at least 1")
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	topology, origin, err := chooseTopology(s.topology)
	if err != nil {
		return nil, err
	}
	scheduler, err := forkjoin.New(forkjoin.Config{Workers: s.workers, QueueLen: s.queueLen, Topology: topology})
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(out, "Workload   %s\n", s.describe())
	fmt.Fprintf(out, "Scheduler  %d workers, queues of %d, topology %v (%s)\n", s.workers, s.queueLen, topology, origin)
	return scheduler, nil
}

// chooseTopology also says where the topology comes from, since steals that are
// far only by description cost no more than close ones.
func chooseTopology(text string) (t forkjoin.Topology, origin string, err error) {
	if text != machineTopology {
		t, err = forkjoin.ParseTopology(text)
		return t, "described, not this machine's", err
	}
	if t, err = forkjoin.MachineTopology(); err != nil {
		return forkjoin.Topology{}, err.Error(), nil //nolint:nilerr // the demo runs without it
	}
	return t, "this machine's", nil
}
