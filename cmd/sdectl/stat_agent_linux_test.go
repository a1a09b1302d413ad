//go:build !sdeoff

package main

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/sde"
)

func init() { roles["depot"] = depot }

// depot counts 3 before its agent starts and 1000 after. Its argument says how it ends.
func depot() {
	lib := sde.NewLibrary("depot")
	orders := lib.Counter("orders")
	orders.Add(3)
	var limit atomic.Int64
	sde.Var(lib, "limit", &limit, sde.Instant, sde.Writable)
	defer agent.Start().Stop()
	lib.Gauge("orders")
	late := sde.NewLibrary("late")
	wait := late.Recorder("wait", sde.Unit("s"))
	for range 1000 {
		orders.Inc()
		wait.Record(0.5)
	}
	late.Close()
	switch os.Args[1] {
	case "exit":
		os.Exit(0) //nolint:gocritic // skipping Stop is the point
	case "serve":
		fmt.Println("open")
		for limit.Load() == 0 {
			time.Sleep(time.Millisecond)
		}
		orders.Add(-limit.Load())
	case "pause":
		time.Sleep(30 * time.Millisecond)
	}
}

func TestStatCountsACommandsOwnEventsExactly(t *testing.T) {
	needEvent(t, "perf::page-faults")
	rows := csvOf(t, "stat", "-r", "3", "-e", "sde:::depot::orders,sde:::late::wait:SUM,page-faults,both=page-faults + sde:::depot::orders,go:::/gc/gogc:percent", self, "depot", "return")
	if r := rows[0]; r["value"] != "1003" || r["stddev"] != "0" || r["marks"] != "" {
		t.Errorf("orders: %v", r)
	}
	if r := rows[1]; r["value"] != "500" || r["unit"] != "s" {
		t.Errorf("an event declared late and closed early: %v", r)
	}
	if rows[3].number(t, "max") != rows[2].number(t, "max")+1003 || rows[4]["error"] != "" {
		t.Errorf("mixed: %v", rows[2:])
	}
}

func TestIntervalsOfACommandsOwnEventsAddUp(t *testing.T) {
	total := 0.0
	for _, r := range csvOf(t, "stat", "-I", "2ms", "-e", "sde:::depot::orders", self, "depot", "pause") {
		if r["value"] != "" {
			total += r.number(t, "value")
		}
	}
	if total != 1003 {
		t.Errorf("the intervals add up to %v", total)
	}
}

func TestStatSaysWhyACommandsEventHasNoValue(t *testing.T) {
	if r := csvOf(t, "stat", "-e", "sde:::depot::orders", self, "depot", "exit")[0]; r["value"] != "" || r["error"] == "" {
		t.Errorf("after os.Exit: %v", r)
	}
	for event, want := range map[string]string{
		"sde:::depot::ordres":   "did you mean sde:::depot::orders?",
		"go:::/gc/gogc:percnet": "did you mean go:::/gc/gogc:percent?",
		"sde:::late::wait":      "read by statistic",
	} {
		_, notes := finish(t, sdectl(t, "stat", "-e", event, self, "depot", "return"), 125)
		contains(t, notes, want)
	}
	_, notes := finish(t, sdectl(t, "stat", "-e", "sde:::a::b", "true"), 125)
	contains(t, notes, "defer agent.Start().Stop()")
	finish(t, sdectl(t, "stat", "-e", "sde:::a::b?", "true"), 0)
	finish(t, sdectl(t, "stat", "-e", "sde:::a::b?,go:::/no/such:thing?", self, "depot", "return"), 0)
}

func TestListOfACommand(t *testing.T) {
	out, _ := finish(t, sdectl(t, "list", "--", self, "depot", "return"), 0)
	contains(t, out, "sde:::late::wait", "sde:::depot::limit", "Writable.", "already declared as a counter")
	_, notes := finish(t, sdectl(t, "list", "--", "true"), 1)
	contains(t, notes, "defer agent.Start().Stop()")
	_, notes = finish(t, sdectl(t, "list", "--for", "10ms", "--", "sleep", "100"), 1)
	contains(t, notes, "terminated")

	server := converse(t, sdectl(t, "list", "limit", "--", self, "depot", "serve"))
	server.expect("open")
	server.send(unix.SIGINT)
	contains(t, server.end("exit status 0"), "sde:::depot::limit")
}

func TestListSetAndStatOfARunningProgram(t *testing.T) {
	server := converse(t, program(t, self, "depot", "serve"))
	server.expect("open")
	pid := strconv.Itoa(server.Process.Pid)
	if rows := csvOf(t, "list", pid, "depot*limit"); len(rows) != 1 || rows[0]["writable"] != "true" {
		t.Errorf("got %v", rows)
	}
	for _, args := range [][]string{{"list", pid, "depot::orders"}, {"top", pid, "depot::orders", "-n", "1", "-I", "10ms"}} {
		if rows := csvOf(t, args[0], args[1:]...); rows[0]["event"] != "sde:::depot::orders" {
			t.Errorf("%v: got %v", args, rows)
		}
	}
	contains(t, inProcess(t, "__complete", "set", pid, "sde"), "sde:::depot::limit")
	contains(t, inProcess(t, "__complete", "stat", "-p", pid, "-e", "sde:::la"), "sde:::late::wait")
	_, notes := finish(t, sdectl(t, "set", pid, "sde:::depot::limt", "1"), 1)
	contains(t, notes, "did you mean sde:::depot::limit?")

	// The command sets the limit, at which the server counts that many more and ends.
	script := `"$0" sdectl set $1 depot::limit -42 && until grep -q ') Z' /proc/$1/stat; do sleep 0.01; done`
	if r := csvOf(t, "stat", "-p", pid, "-e", "sde:::depot::orders", "sh", "-c", script, self, pid)[0]; r["value"] != "42" {
		t.Errorf("got %v", r)
	}
}
