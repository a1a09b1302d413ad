package main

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
		if got, want := qualify(strings.ReplaceAll(list, "@", "")), strings.ReplaceAll(list, "@", "perf::"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
