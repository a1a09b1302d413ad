//go:build linux && (amd64 || arm64)

package ebpf

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/papi"
)

// A taskMeter counts ebpf events for threads or processes.
type taskMeter struct {
	books   *bookkeeper
	scope   papi.Scope
	process uint32 // 0 in Children scope
	terms   []taskTerm

	mu      sync.Mutex // also keeps a read from meeting unmapped memory
	account *account   // nil when stopped
	index   int
	lost    uint64 // as the interval began
	// The run-queue waits before the interval and in it, if a term needs them.
	waitsBefore, waits *waits
}

type taskTerm struct {
	term
	firstCall, endCall int    // the numbers of the system calls meant
	before             uint64 // the count as the interval began
}

func openTaskMeter(scope papi.Scope, terms []term) (papi.Meter, error) {
	m := &taskMeter{scope: scope}
	for _, t := range terms {
		if err := m.addTerm(t); err != nil {
			return nil, about(t.name, err)
		}
	}
	if err := m.open(terms); err != nil {
		return nil, about(terms[0].name, err)
	}
	return m, nil
}

func (m *taskMeter) addTerm(t term) error {
	added := taskTerm{term: t, endCall: callNumbers}
	if t.call != "" {
		number := slices.Index(strings.Fields(callNames), t.call)
		if number < 0 || t.call == "-" {
			return badName(fmt.Sprintf("%s has no system call named %.40q", runtime.GOARCH, t.call), "spell it as strace does")
		}
		added.firstCall, added.endCall = number, number+1
	}
	if t.quantity == runQueueWait && t.statistic.Kind != registry.StatSum && m.waits == nil {
		m.waitsBefore, m.waits = new(waits), new(waits)
	}
	m.terms = append(m.terms, added)
	return t.check()
}

func (m *taskMeter) open(terms []term) (err error) {
	if err := checkProcess(m.scope); err != nil {
		return err
	}
	if pid, ok := m.scope.PID(); ok {
		m.process = uint32(pid)
	} else if m.scope != papi.Children {
		m.process = uint32(os.Getpid())
	}
	if m.books, err = sharedBookkeeper.acquire(); err != nil {
		return err
	}
	if err := m.books.watch(m.process, terms); err != nil {
		return errors.Join(err, sharedBookkeeper.release())
	}
	return nil
}

// checkProcess refuses a PID scope that would count nothing.
func checkProcess(scope papi.Scope) error {
	switch pid, ok := scope.PID(); {
	case !ok:
		return nil
	case pid <= 0 || pid > math.MaxInt32:
		return &papi.EventError{Err: papi.ErrScope, Reason: fmt.Sprintf("%d is not a process id", pid)}
	case errors.Is(unix.Tgkill(pid, pid, 0), unix.ESRCH): // kill would accept a thread's id too
		return &papi.EventError{Err: unix.ESRCH, Reason: fmt.Sprintf("process %d is not running", pid)}
	default:
		return nil
	}
}

func (m *taskMeter) Start() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var thread uint32
	if m.scope == papi.Thread {
		thread = uint32(unix.Gettid())
	}
	for i := range m.terms {
		m.terms[i].before = 0
	}
	if m.waits != nil {
		clear(m.waitsBefore[:])
	}
	m.lost = m.books.ledger.lost.Load()
	err := checkProcess(m.scope)
	if err == nil {
		m.index, err = m.books.openAccount(m.process, thread)
	}
	if err != nil {
		return about(m.terms[0].name, err)
	}
	m.account = &m.books.accounts[m.index]
	return nil
}

func (m *taskMeter) Read(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, false)
}

func (m *taskMeter) Reset(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.report(values, true)
}

func (m *taskMeter) Stop(values []papi.Value) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.books.closeAccount(m.index, func() { m.report(values, false) })
	m.account = nil
}

func (m *taskMeter) Close() error {
	m.books.unwatch(m.process)
	return sharedBookkeeper.release()
}

func (m *taskMeter) report(values []papi.Value, rebase bool) {
	if m.account == nil {
		clear(values)
		return
	}
	waitCount := m.readWaits(rebase)
	lost := m.books.ledger.lost.Load()
	for i := range m.terms {
		t := &m.terms[i]
		switch t.statistic.Kind {
		case registry.StatCount:
			values[i] = papi.IntValue(int64(waitCount), papi.Cumulative)
		case registry.StatQuantile:
			values[i] = m.waitQuantile(t, waitCount)
		default:
			now := t.count(m.account)
			values[i] = amount(now-t.before, catalog[t.quantity].unit)
			if rebase {
				t.before = now
			}
		}
		if values[i].Err() == nil && (lost != m.lost || m.misses(t)) {
			values[i] = values[i].WithMarks(papi.Incomplete)
		}
	}
	if rebase {
		m.lost = lost
	}
}

// amount converts a count of the kernel's, which has times in nanoseconds.
func amount(n uint64, unit string) papi.Value {
	if unit == "s" {
		return papi.FloatValue(float64(n)/1e9, papi.Cumulative)
	}
	return papi.IntValue(int64(n), papi.Cumulative)
}

func (t *taskTerm) count(a *account) uint64 {
	switch t.quantity {
	case calls:
		return sum(a.calls[t.firstCall:t.endCall])
	case callTime:
		return sum(a.callTime[t.firstCall:t.endCall])
	default:
		return [...]*atomic.Uint64{
			offCPU: &a.offCPU, runQueueWait: &a.queuedTime,
			voluntarySwitches: &a.voluntarySwitches, forcedSwitches: &a.forcedSwitches,
			readBytes: &a.readBytes, writtenBytes: &a.writtenBytes,
		}[t.quantity].Load()
	}
}

func sum(words []atomic.Uint64) (total uint64) {
	for i := range words {
		total += words[i].Load()
	}
	return total
}

// misses reports whether some of the term may not have been counted.
func (m *taskMeter) misses(t *taskTerm) bool {
	waiting := m.account.threadsOffCPU.Load() != 0
	// A whole process can have threads that were asleep at Start and still are.
	asleep := waiting || m.scope != papi.Thread && m.scope != papi.Children
	unnamed := t.call != "" && m.account.calls[unnamedCall].Load() != 0
	switch t.quantity {
	case offCPU:
		return asleep
	case callTime: // a thread that sleeps is most likely in a call, whose time is not added yet
		return asleep || unnamed
	case runQueueWait: // a thread that reads its own is back, but was not seen to return
		return waiting && m.scope == papi.Thread
	default:
		return unnamed
	}
}

func (m *taskMeter) readWaits(rebase bool) (count uint64) {
	if m.waits == nil {
		return 0
	}
	for i := range m.waits {
		now := m.account.queued[i].Load()
		m.waits[i] = now - m.waitsBefore[i]
		count += m.waits[i]
		if rebase {
			m.waitsBefore[i] = now
		}
	}
	return count
}

func (m *taskMeter) waitQuantile(t *taskTerm, count uint64) papi.Value {
	if count == 0 {
		return papi.InvalidValue(about(t.name, registry.ErrEmpty))
	}
	ns, bounded := m.waits.quantile(t.statistic.Quantile, count)
	mark := papi.Approximate
	if !bounded {
		mark = papi.OutOfRange
	}
	return papi.FloatValue(ns/1e9, papi.Distribution).WithMarks(mark)
}
