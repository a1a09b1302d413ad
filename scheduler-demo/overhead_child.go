package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

// A slice is one short, timed run of a workload.
type slice struct {
	Elapsed      time.Duration
	Tasks, Reads int
}

// A child is a process that runs a slice of one variant for each line of its
// input. When that ends, it checks all that it did and exits.
type child struct {
	variant  string
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	stderr   strings.Builder
}

func (o *overheadStudy) startChild(ctx context.Context, s subject, v variant, memory *os.File) (*child, error) {
	args := slices.Concat([]string{"overhead"}, o.args, []string{"-child", v.name, "-workloads", s.name, "-out", o.folder})
	c := &child{variant: v.name, cmd: exec.CommandContext(ctx, o.program(v), args...)}
	// The agent would add listeners of its own.
	c.cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "SDE_") })
	c.cmd.Stderr = &c.stderr
	if memory != nil {
		c.cmd.ExtraFiles = []*os.File{memory}
	}
	replies, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.replies = json.NewDecoder(replies)
	if c.requests, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return c, c.cmd.Start()
}

func (c *child) runSlice() (s slice, err error) {
	if _, err = fmt.Fprintln(c.requests); err == nil {
		err = c.replies.Decode(&s)
	}
	if err != nil {
		return s, fmt.Errorf("the variant %s did not answer: %w", c.variant, err)
	}
	return s, nil
}

func (c *child) finish() error {
	if err := errors.Join(c.requests.Close(), c.cmd.Wait()); err != nil {
		return fmt.Errorf("the variant %s failed: %w\n%s", c.variant, err, strings.TrimSpace(c.stderr.String()))
	}
	return nil
}

// serve is the child's side.
func (o *overheadStudy) serve(name string, requests io.Reader, replies io.Writer) error {
	i := slices.IndexFunc(variants, func(v variant) bool { return v.name == name })
	if i < 0 || forkjoin.Instrumented != (variants[i].tag != offTag) {
		return fmt.Errorf("this build has no variant %q", name)
	}
	chosen, err := chooseSubjects(o.workloads)
	if err != nil {
		return err
	}
	// Workers never yield, so without a spare P a reader would wait 10 ms for its turn.
	runtime.GOMAXPROCS(o.workers + 1)
	o.queueLen = max(o.queueLen, chosen[0].minQueueLen)
	scheduler, err := o.start(io.Discard)
	if err != nil {
		return err
	}
	defer scheduler.Close()
	work, err := chosen[0].prepare(o.workload)
	if err != nil {
		return err
	}
	l, err := variants[i].listen(o.out)
	if err != nil {
		return err
	}

	// A listener's buffers would make collections rarer, and so pass for a
	// saving. Garbage is therefore collected between slices only.
	const tasksPerCollection = 5000
	debug.SetGCPercent(-1)
	tasks, nextCollection := 0, 0
	for lines := bufio.NewScanner(requests); lines.Scan(); {
		s, err := l.time(scheduler, work)
		if err != nil {
			return err
		}
		if tasks += s.Tasks; tasks >= nextCollection {
			runtime.GC()
			nextCollection = tasks + tasksPerCollection
		}
		if err := json.NewEncoder(replies).Encode(s); err != nil {
			return err
		}
	}
	return errors.Join(work.check(), l.check(tasks))
}
