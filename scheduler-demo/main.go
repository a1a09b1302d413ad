// Scheduler-demo runs chains of forks and joins on a work-stealing scheduler,
// and prints the scheduler's own events beside the kernel's and the processor's.
//
// Package forkjoin is the library's side of sdekit, and this program is the
// application's. See docs/scheduler-demo.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

type options struct {
	workload
	exports
	workers  int
	queueLen int
	topology string
	profile  string
}

const machineTopology = "machine"

func main() {
	defer agent.Start().Stop()
	var o options
	flag.IntVar(&o.workers, "workers", runtime.GOMAXPROCS(0), "number of workers")
	flag.IntVar(&o.queueLen, "queue", 16, "tasks that a worker's queue holds")
	flag.StringVar(&o.topology, "topology", machineTopology, "the machine's caches, or cores per cache such as 2,2")
	flag.IntVar(&o.chains, "chains", 20, "number of independent chains")
	flag.IntVar(&o.forks, "forks", 1000, "forks in each chain")
	flag.IntVar(&o.tasks, "tasks", 20, "tasks in each fork")
	flag.IntVar(&o.kib, "size", 4096, "`KiB` of data in each chain")
	o.addFlags()
	flag.StringVar(&o.profile, "profile", defaultProfile, "write a profile of CPU time and steals to this `file`, unless it is empty")
	tracePath := flag.String("trace", "", "write a trace of the workers to this `file`")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "unexpected argument %q\n", flag.Arg(0))
		flag.Usage()
		os.Exit(2)
	}
	work := func() error { return traced(*tracePath, func() error { return run(os.Stdout, o) }) }
	if err := withProfile(os.Stdout, o.profile, work); err != nil {
		fmt.Fprintln(os.Stderr, "scheduler-demo:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, o options) error {
	if o.workers < 1 || o.queueLen < 1 {
		return errors.New("-workers and -queue must be at least 1")
	}
	if err := o.validate(); err != nil {
		return err
	}
	topology, origin, err := chooseTopology(o.topology)
	if err != nil {
		return err
	}
	s, err := forkjoin.New(forkjoin.Config{Workers: o.workers, QueueLen: o.queueLen, Topology: topology})
	if err != nil {
		return err
	}
	defer s.Close()

	fmt.Fprintf(out, "Workload   %d chains of %d forks of %d tasks, %d KiB a chain\n", o.chains, o.forks, o.tasks, o.kib)
	fmt.Fprintf(out, "Scheduler  %d workers, queues of %d, topology %v (%s)\n", o.workers, o.queueLen, topology, origin)
	if o.exports != (exports{}) {
		return o.untilInterrupted(out, func() error { return o.run(s) })
	}
	r := newReport(o.workers)
	if err := r.measure(func() error { return o.run(s) }); err != nil {
		return err
	}
	fmt.Fprintf(out, "Result     correct, in %s\n", formatSeconds(r.elapsed.Seconds()))
	return r.print(out)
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
