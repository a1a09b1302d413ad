package eventlist

import (
	"strings"
	"testing"
)

func TestQualify(t *testing.T) {
	// @ stands where perf:: is added.
	for _, list := range []string{
		"@page-faults,@cycles:u?, @L1-dcache-loads\n@r003c",
		"@sched:sched_switch,@syscalls:sys_enter_read",
		"@cpu/event=0x3c,umask=0,inv/k,@msr/tsc/,@cs",
		"ipc=@instructions / @cycles,rate = (@faults + @cs) * 1e-3 / -2.5E3",
		"faults/s=@faults / @task-clock,2x=@cs * 2",
		"perf::cpu/event=0x3c, inv/,PERF::cs,papi_tot_ins:u,@cs",
		"ebpf:::syscalls{name=read, x},ebpf:::run-queue-wait:P99,@cs",
		`sde:::db::"slow, \" queries"{table="a},b"},go:::/gc/heap/allocs:bytes,@cs`,
	} {
		if got, want := Qualify(strings.ReplaceAll(list, "@", "")), strings.ReplaceAll(list, "@", "perf::"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAwait(t *testing.T) {
	for list, want := range map[string]string{
		"sde:::a::b@10,perf::cycles@1":         "sde:::a::b?@10,perf::cycles@1",
		`sde:::a::"b@c"{d="e, f"}`:             `sde:::a::"b@c"{d="e, f"}?`,
		"r=(sde:::a::b:P99 / sde:::a::c?) * 2": "r=(sde:::a::b:P99? / sde:::a::c?) * 2",
	} {
		if got, events := Await(list); got != want || len(events) != 1 {
			t.Errorf("%s gave %s and %q", list, got, events)
		}
	}
}

func TestIsPattern(t *testing.T) {
	for item, want := range map[string]bool{"*": true, "sde:::a::*{b=c}": true, `sde:::a::"*"`: false, "r=sde:::a::b * 2": false} {
		if IsPattern(item) != want {
			t.Errorf("%s: want %v", item, want)
		}
	}
}

func FuzzAwait(f *testing.F) {
	f.Add(`cpu-clock@5Hz,sde:::a::"b@c"{d=e}:P99@3,r=sde:::a::b? * 2`)
	f.Fuzz(func(t *testing.T, list string) {
		marked, events := Await(list)
		if len(marked) != len(list)+len(events) || strings.ReplaceAll(marked, "?", "") != strings.ReplaceAll(list, "?", "") {
			t.Errorf("%q became %q", list, marked)
		}
		_ = CheckRecording(strings.Split(Qualify(list), ","))
	})
}
