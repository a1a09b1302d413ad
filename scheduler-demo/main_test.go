package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func small() options {
	return options{setup: setup{workload: workload{chains: 3, forks: 10, tasks: 7, kib: 8}, workers: 3, queueLen: 4, topology: "2,1"}}
}

func TestReport(t *testing.T) {
	var out strings.Builder
	if err := run(&out, small()); err != nil {
		t.Fatal(err)
	}
	want := []string{`topology 2,1 \(described`, `Result +correct`, `bytes allocated +\S+ +\d+`}
	for _, row := range processRows {
		want = append(want, `(?m)^(`+row.title+` +\S+ +[-\d]|Not counted: .*`+row.title+`.*\n  (unsupported|not permitted))`)
	}
	if forkjoin.Instrumented {
		// The root, 3 chains and their 3 * 10 * 7 sweeps.
		want = append(want, `tasks run +\S+ +214( +\d+){3}\n`, `joins run +\S+ +30 `, `pending at the end +\S+( +0){4}\n`)
	} else {
		want = append(want, "compiled out")
	}
	for _, pattern := range want {
		if !regexp.MustCompile(pattern).MatchString(out.String()) {
			t.Errorf("no match for %s in:\n%s", pattern, &out)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for name, spoil := range map[string]func(*options){
		"workers":  func(o *options) { o.workers = 0 },
		"queue":    func(o *options) { o.queueLen = 1 << 30 },
		"tasks":    func(o *options) { o.tasks = -1 },
		"size":     func(o *options) { o.kib = maxKiB + 1 },
		"topology": func(o *options) { o.topology = "numa" },
	} {
		o := small()
		spoil(&o)
		if err := run(io.Discard, o); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("a bad -%s gave %v", name, err)
		}
	}
}

func TestCheckCatchesASchedulersMistakes(t *testing.T) {
	const join = -1
	for name, test := range map[string]struct {
		order []int
		right bool
	}{
		"any order":     {[]int{0, 1, 2, join, 2, 0, 1, join}, true},
		"lost task":     {[]int{0, 2, join, 0, 1, 2, join}, false},
		"repeated task": {[]int{0, 1, 2, join, 0, 1, 1, 2, join}, false},
		"early join":    {[]int{0, 1, join, 2, 0, 1, 2, join}, false},
	} {
		c := newChain(workload{tasks: 3, kib: 4})
		for _, task := range test.order {
			if task == join {
				c.endStep()
			} else {
				c.sweep(nil, task)
			}
		}
		if err := c.check(); (err == nil) != test.right {
			t.Errorf("%s: check returned %v", name, err)
		}
	}
}
