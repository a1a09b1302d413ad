package perf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// These bound the wait for a moment in which no thread is born. A scan of
// thousands of threads is slow, and so is the least likely to find one.
const (
	minScans, maxScans = 10, 100
	scanPatience       = time.Second
)

// EachThread calls open for each thread of process pid (0 for this one), so that
// inherited events cover every thread exactly once.
//
// A thread that is born meanwhile may or may not have inherited its parent's
// events, so then it calls undo and begins again. If that keeps happening it
// reports an incomplete cover. Threads for which open returns ESRCH have exited
// and are passed over. After an error, undo has been called.
func EachThread(pid int, open func(tid int) error, undo func()) (complete bool, err error) {
	began := time.Now()
	for scan := 1; ; scan++ {
		complete, err = scanThreads(pid, open)
		last := scan == maxScans || scan >= minScans && time.Since(began) > scanPatience
		if err == nil && (complete || last) {
			return complete, nil
		}
		undo()
		if err != nil {
			return false, err
		}
	}
}

func scanThreads(pid int, open func(tid int) error) (complete bool, err error) {
	before, err := listThreads(pid)
	if err != nil {
		return false, err
	}
	alive := false
	for _, tid := range before {
		if err := open(tid); err == nil {
			alive = true
		} else if !errors.Is(err, unix.ESRCH) {
			return false, err
		}
	}
	if !alive {
		return false, unix.ESRCH
	}
	after, err := listThreads(pid)
	return !slices.ContainsFunc(after, func(tid int) bool {
		_, known := slices.BinarySearch(before, tid)
		return !known
	}), err
}

// listThreads returns the sorted ids of a process's threads.
func listThreads(pid int) ([]int, error) {
	self, err := os.Readlink("/proc/self")
	if err != nil || self != strconv.Itoa(os.Getpid()) {
		return nil, unsupported("/proc, which lists the threads, is missing or belongs to another PID namespace", "mount this namespace's")
	}
	if pid == 0 {
		pid = os.Getpid()
	}
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unix.ESRCH
	}
	var tids []int
	for _, entry := range entries {
		if tid, err := strconv.Atoi(entry.Name()); err == nil {
			tids = append(tids, tid)
		}
	}
	slices.Sort(tids)
	return tids, err
}
