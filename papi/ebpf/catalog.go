package ebpf

import (
	"slices"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

// A quantity is what an event counts.
type quantity uint8

const (
	offCPU quantity = iota
	runQueueWait
	voluntarySwitches
	forcedSwitches
	calls
	callTime
	readBytes
	writtenBytes
)

type description struct {
	quantity
	name, unit, help string
}

var catalog = []description{
	{offCPU, "off-cpu", "s", "Time that threads spent asleep or waiting for a CPU, added as each wait ends."},
	{runQueueWait, "run-queue-wait", "s", "Waits of runnable threads for a CPU."},
	{voluntarySwitches, "voluntary-switches", "", "Times that a thread left its CPU to sleep."},
	{forcedSwitches, "forced-switches", "", "Times that a thread left its CPU while it could still run."},
	{calls, "syscalls", "", "System calls begun."},
	{callTime, "syscall-time", "s", "Time in system calls, sleep included, added as each returns."},
	{readBytes, "block-read-bytes", "By", "Bytes fetched from storage."},
	{writtenBytes, "block-write-bytes", "By", "Bytes sent to storage, or left in the page cache to be sent."},
}

// callLabel picks one system call.
const callLabel = "name"

func (q quantity) byCall() bool { return q == calls || q == callTime }

func (q quantity) kind() papi.Kind {
	if q == runQueueWait {
		return papi.Distribution
	}
	return papi.Cumulative
}

// A term is an event as a set names it.
type term struct {
	quantity
	name      papi.Name
	statistic registry.Statistic
	call      string // empty for all
}

func parseTerm(name papi.Name) (term, error) {
	i := slices.IndexFunc(catalog, func(d description) bool { return d.name == name.Event })
	if i < 0 {
		return term{}, papi.ErrUnknownEvent
	}
	t := term{quantity: catalog[i].quantity, name: name}
	var err error
	switch t.statistic, err = registry.ParseStatistic(name.Statistic); {
	case err != nil:
		return t, badName(err.Error(), "")
	case t.kind() == papi.Distribution && name.Statistic == "":
		return t, badName("it is read by statistic", "add :CNT, :SUM, :MED, :MAX or a percentile such as :P99")
	case t.kind() != papi.Distribution && name.Statistic != "":
		return t, badName("it is one number and has no statistics", "leave out the suffix")
	case len(name.Labels) == 0:
		return t, nil
	case !t.byCall():
		return t, badName("it has no labels", "")
	case len(name.Labels) > 1 || name.Labels[0].Name != callLabel || name.Labels[0].Value == "":
		return t, badName("its only label is the system call's name", "write it as in {name=read}")
	}
	t.call = name.Labels[0].Value
	return t, nil
}
