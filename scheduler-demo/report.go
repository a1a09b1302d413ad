package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A row is one line of the report.
type row struct {
	title   string
	event   string
	seconds bool
}

var schedulerRows = []row{
	{title: "tasks run", event: "sde:::forkjoin::tasks"},
	{title: "  local pops", event: "sde:::forkjoin::local_pops"},
	{title: "  close steals", event: "sde:::forkjoin::close_steals"},
	{title: "  far steals", event: "sde:::forkjoin::far_steals"},
	{title: "  shared-queue steals", event: "sde:::forkjoin::shared_steals"},
	{title: "failed steals", event: "sde:::forkjoin::failed_steals"},
	{title: "joins run", event: "sde:::forkjoin::joins"},
	{title: "pending at the end", event: "sde:::forkjoin::pending"},
	{title: "idle spells", event: "sde:::forkjoin::idle:CNT"},
	{title: "  median", event: "sde:::forkjoin::idle:MED", seconds: true},
	{title: "  longest", event: "sde:::forkjoin::idle:MAX", seconds: true},
	{title: "idle time", event: "sde:::forkjoin::idle_time", seconds: true},
}

// concurrencyRows have no share for each worker.
var concurrencyRows = []row{
	{title: "  two or more idle", event: "sde:::forkjoin::concurrent_idle_time", seconds: true},
	{title: "  all but one idle", event: "sde:::forkjoin::serial_time", seconds: true},
}

var processRows = []row{
	{title: "CPU time", event: "perf::task-clock", seconds: true},
	{title: "page faults", event: "perf::page-faults"},
	{title: "context switches", event: "perf::context-switches"},
	{title: "cycles", event: "perf::cpu-cycles"},
	{title: "instructions", event: "perf::instructions"},
	{title: "L1 data misses", event: "perf::L1-dcache-load-misses"},
	{title: "last-level misses", event: "perf::cache-misses"},
	{title: "bytes allocated", event: "go:::/gc/heap/allocs:bytes"},
}

const compiledOut = "compiled out by -tags sdeoff"

// maxWorkerColumns keeps the table within a terminal's width.
const maxWorkerColumns = 4

// A report reads the events of three components through one event set.
type report struct {
	workerColumns int
	rows          []row
	perWorker     int                 // how many of rows, from the first, have a column per worker
	absent        map[string][]string // titles of the rows left out, by reason
	values        map[string]papi.Value
	elapsed       time.Duration
}

func newReport(workers int) *report {
	r := &report{absent: map[string][]string{}}
	if forkjoin.Instrumented {
		r.rows, r.perWorker = slices.Concat(schedulerRows, concurrencyRows), len(schedulerRows)
		r.workerColumns = min(workers, maxWorkerColumns)
	} else {
		r.absent[compiledOut] = []string{"the scheduler's events"}
	}
	for _, row := range processRows {
		if err := probe(row.event); err != nil {
			r.absent[reason(err)] = append(r.absent[reason(err)], row.title)
		} else {
			r.rows = append(r.rows, row)
		}
	}
	return r
}

// probe says why this machine or user cannot count an event.
func probe(event string) error {
	_, err := papi.Measure(papi.Process, func() {}, event)
	return err
}

// reason leaves out the event's name, so that events with one cause share a note.
func reason(err error) string {
	if e, ok := errors.AsType[*papi.EventError](err); ok {
		return strings.TrimPrefix(e.Error(), e.Event+": ")
	}
	return err.Error()
}

// events returns the names of row i's cells: the total, then each worker's share.
func (r *report) events(i int) []string {
	total := r.rows[i].event
	names := []string{total}
	if i >= r.perWorker {
		return names
	}
	// Labels go before a statistic such as :MED.
	end := len(total)
	if colon := strings.LastIndex(total, ":"); total[colon-1] != ':' {
		end = colon
	}
	for worker := range r.workerColumns {
		names = append(names, fmt.Sprintf("%s{worker=%d}%s", total[:end], worker, total[end:]))
	}
	return names
}

func (r *report) measure(work func() error) (err error) {
	var names []string
	for i := range r.rows {
		names = append(names, r.events(i)...)
	}
	r.values, r.elapsed, err = measure(names, work)
	return err
}

// measure times work, and returns the values of the events by name.
func measure(events []string, work func() error) (values map[string]papi.Value, elapsed time.Duration, err error) {
	var workErr error
	timed := func() {
		start := time.Now()
		workErr = work()
		elapsed = time.Since(start)
	}
	var list []papi.Value
	if len(events) == 0 { // which an event set refuses
		timed()
	} else {
		list, err = papi.Measure(papi.Process, timed, events...)
	}
	values = map[string]papi.Value{}
	for _, v := range list {
		values[v.Event()] = v
	}
	return values, elapsed, errors.Join(err, workErr)
}

func (r *report) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n\tevent\t%*s", cellWidth, "total")
	for worker := range r.workerColumns {
		fmt.Fprintf(table, "%*s", cellWidth, "worker "+strconv.Itoa(worker))
	}
	for i, row := range r.rows {
		fmt.Fprintf(table, "\n%s\t%s\t", row.title, row.event)
		for _, event := range r.events(i) {
			fmt.Fprintf(table, "%*s", cellWidth, row.format(r.values[event]))
		}
		fmt.Fprint(table, remark(r.values[row.event]))
	}
	fmt.Fprintln(table)
	printAbsent(table, r.absent)
	return table.Flush()
}

// printAbsent lists the titles of what was not counted, by reason.
func printAbsent(out io.Writer, absent map[string][]string) {
	for _, reason := range slices.Sorted(maps.Keys(absent)) {
		fmt.Fprintf(out, "\nNot counted: %s\n  %s\n", strings.Join(absent[reason], ", "), reason)
	}
}
