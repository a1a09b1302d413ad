//go:build !sdeoff

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sdekit/sdekit/agent"
	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sde"
)

func init() { roles["shop"] = shop }

// shop has a clock for a counter, so its rate is known however late it is scheduled.
func shop() {
	defer agent.Start().Stop()
	lib, start := sde.NewLibrary("shop"), time.Now()
	sde.Func(lib, "milliseconds", func() int64 { return time.Since(start).Milliseconds() }, sde.Cumulative)
	sde.Func(lib, "broken", func() int { panic("no stock") }, sde.Instant)
	lib.GaugeVec("stock", []string{"item"}).With("\x1b[2Jtea").Set(42)
	wait := lib.Recorder("wait", sde.Unit("s"))
	for range 1000 {
		wait.Record(100)
	}
	fmt.Println("open")
	for range time.Tick(time.Millisecond) {
		wait.Record(0.25)
	}
}

func openShop(t *testing.T) (host conversation, pid string) {
	host = converse(t, program(t, self, "shop"))
	host.expect("open")
	return host, strconv.Itoa(host.Process.Pid)
}

func TestTopPrintsIntervals(t *testing.T) {
	_, pid := openShop(t)
	rows := csvOf(t, "top", pid, "sde:::shop::*", "-n", "1", "-I", "700ms")
	if len(rows) != 4 {
		t.Fatalf("want 4 series: %v", rows)
	}
	broken, clock, stock, wait := rows[0], rows[1], rows[2], rows[3]
	if broken["value"] != "" || !strings.Contains(broken["error"], "no stock") {
		t.Errorf("a callback that panics: %v", broken)
	}
	if rate := clock.number(t, "rate"); rate < 500 || rate > 2000 {
		t.Errorf("%g milliseconds a second", rate)
	}
	if stock["value"] != "42" || stock["rate"] != "" {
		t.Errorf("a level: %v", stock)
	}
	if p99 := wait.number(t, "p99"); math.Abs(p99-0.25) > 0.0025 {
		t.Errorf("the interval's 99th percentile is %g", p99)
	}
}

func TestTopCompletesItsHostsEvents(t *testing.T) {
	_, pid := openShop(t)
	contains(t, inProcess(t, "__complete", "top", pid, "sde:::sh"), "sde:::shop::wait")
}

func TestTopEndsWithItsProcess(t *testing.T) {
	host, pid := openShop(t)
	top := converse(t, sdectl(t, "top", pid, "-I", "10ms", "--format", "csv"))
	top.expect("time,event,value,rate,p50,p99")
	host.send(syscall.SIGKILL)
	contains(t, top.end("exit status 0"), "process "+pid+" has ended")
}

func TestTopRefusals(t *testing.T) {
	_, pid := openShop(t)
	for want, args := range map[string][]string{
		"agent.Start()":       {strconv.Itoa(os.Getpid())},
		"is not a process id": {"shop"},
		"no series":           {pid, "bakery"},
	} {
		_, notes := finish(t, sdectl(t, append([]string{"top"}, args...)...), 1)
		contains(t, notes, want)
	}
}

func TestTopInATerminal(t *testing.T) {
	tool, socket := testenv.Tool(t, "tmux"), filepath.Join(t.TempDir(), "s")
	tmux := func(args ...string) string {
		t.Helper()
		out, _ := finish(t, program(t, tool, append([]string{"-u", "-f", os.DevNull, "-S", socket}, args...)...), 0)
		return out
	}
	await := func(pattern string) (page string) {
		t.Helper()
		for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			if page = tmux("capture-pane", "-p"); regexp.MustCompile(pattern).MatchString(page) {
				return page
			}
		}
		t.Fatalf("%q is not on the page:\n%s", pattern, page)
		return ""
	}
	_, pid := openShop(t)
	tmux("new-session", "-d", "-x", "100", "-y", "8", "sh", "-c", `echo before; "$0" sdectl top "$1" -I 50ms; echo status $?; stty -a | grep -o '.icanon'; exec cat`, self, pid)
	defer tmux("kill-server")

	await(`1-5 of 9 series`)
	tmux("send-keys", "End")
	await(`5-9 of 9 series`)
	tmux("send-keys", "/", "SHOP:", "Enter")
	contains(t, await(`shop::wait .* 2[45]\dms +2[45]\dms +[▁-█ ]*█`), `4 series with "SHOP:"`, `shop::stock{item="\x1b[2Jtea"}`, "no stock")
	tmux("send-keys", "s", "Space")
	await(`by rate, paused\n.*\nshop::(milliseconds|wait)`)
	tmux("resize-window", "-x", "60", "-y", "5")
	await(`1-2 of 4`)
	tmux("send-keys", "q")
	await(`before\nstatus 0\n icanon`)
}
