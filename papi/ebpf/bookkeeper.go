//go:build linux && (amd64 || arm64)

package ebpf

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

//go:embed bpf/tasks.o
var tasksObject []byte

// A bookkeeper runs bpf/tasks.c for every set of ebpf events.
type bookkeeper struct {
	*object
	ledger   *ledger
	accounts []account

	mu        sync.Mutex
	taken     [maxAccounts]bool
	watchers  map[uint32]int // by process
	lastWatch uint64
}

var sharedBookkeeper = shared[*bookkeeper]{load: loadBookkeeper}

func loadBookkeeper() (*bookkeeper, error) {
	o, err := loadObject(tasksObject)
	if err != nil {
		return nil, err
	}
	b := &bookkeeper{object: o, watchers: map[uint32]int{}}
	if err := b.prepare(); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return b, nil
}

func (b *bookkeeper) prepare() error {
	ledgers, err := mapArray[ledger](b.object, "ledger")
	if err != nil {
		return err
	}
	b.ledger = &ledgers[0]
	if b.accounts, err = mapArray[account](b.object, "accounts"); err != nil {
		return err
	}
	if err := run(b.Programs["locate"], 0, 0); err != nil {
		return err
	}
	return b.attach("on_free", "on_exec", "on_fork")
}

// hooks returns the programs that count q. Each comes after those that finish
// what it begins, so that nothing is left open by attaching them one by one.
func (q quantity) hooks() []string {
	switch q {
	case offCPU, runQueueWait, voluntarySwitches, forcedSwitches:
		return []string{"on_switch_in", "on_switch_out", "on_wakeup", "on_first_wakeup"}
	default:
		return []string{"on_exit", "on_return", "on_call"}
	}
}

// watch has the hooks that the terms need look at a process, or with 0 at the
// programs that this one starts. Hooks stay until the programs are unloaded.
func (b *bookkeeper) watch(process uint32, terms []term) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range terms {
		if err := b.attach(t.hooks()...); err != nil {
			return explain(err)
		}
	}
	if process == 0 {
		b.ledger.followChildren.Store(1)
		return nil
	}
	b.lastWatch++
	switch err := b.Maps["watched"].Update(process, b.lastWatch, ebpf.UpdateNoExist); {
	case errors.Is(err, unix.E2BIG):
		return fmt.Errorf("%d processes are being measured, which is the limit", len(b.watchers))
	case err != nil && !errors.Is(err, ebpf.ErrKeyExist):
		return explain(err)
	}
	b.watchers[process]++
	return nil
}

func (b *bookkeeper) unwatch(process uint32) {
	if process == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.watchers[process]--; b.watchers[process] == 0 {
		delete(b.watchers, process)
		_ = b.Maps["watched"].Delete(process) // the kernel has, if the id was reused
	}
}

// openAccount starts to count a watched process, or one thread of it, from zero.
func (b *bookkeeper) openAccount(process, thread uint32) (index int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if index = slices.Index(b.taken[:], false); index < 0 {
		return 0, fmt.Errorf("%d sets of ebpf events are running, which is the limit", maxAccounts)
	}
	b.accounts[index] = account{}
	b.ledger.subjects[index].process, b.ledger.subjects[index].thread = process, thread
	b.ledger.accountsUsed.Store(max(b.ledger.accountsUsed.Load(), uint32(index+1)))
	if err := run(b.Programs["open_account"], uint64(index), 0); err != nil {
		return 0, explain(err)
	}
	b.taken[index] = true
	return index, nil
}

// closeAccount calls readLast once the account has stopped, so that its figures agree.
func (b *bookkeeper) closeAccount(index int, readLast func()) {
	b.ledger.subjects[index].since.Store(0)
	readLast()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken[index] = false
	used := b.ledger.accountsUsed.Load()
	for used > 0 && !b.taken[used-1] {
		used--
	}
	b.ledger.accountsUsed.Store(used)
}
