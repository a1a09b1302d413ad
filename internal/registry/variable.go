package registry

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"sync/atomic"
	"unsafe"
	"weak"
)

// A Variable is a source that is read from the library's own memory.
type Variable struct {
	pulled
	address  unsafe.Pointer
	writable bool
	owners   int // libraries that declared it; guarded by mu
}

// NewVariable returns a source for the number at address.
func NewVariable(address unsafe.Pointer, scalar Scalar, cumulative, writable bool) (*Source, error) {
	v := &Variable{address: address, writable: writable, owners: 1}
	v.init(v, scalar, cumulative)
	switch {
	case writable && !scalar.atomic:
		return &v.Source, errors.New("only a sync/atomic integer can be Writable")
	case writable && cumulative:
		return &v.Source, errors.New("only an Instant variable can be Writable, since totals never go down")
	}
	return &v.Source, nil
}

func (v *Variable) read() (Number, uint32, error) {
	before := v.mark()
	if unsafe.Sizeof(v.address) < 8 && v.scalar.atomic && v.scalar.size == 8 {
		return v.observe(before, atomic.LoadUint64((*uint64)(v.address)))
	}
	return v.observe(before, v.scalar.Load(v.address))
}

func (v *Variable) write(n int64) error {
	if !v.writable {
		return errors.New("it is not declared Writable")
	}
	var fits bool
	switch {
	case v.scalar.size == 8:
		fits = n >= 0 || v.scalar.class == signed
	case v.scalar.class == unsigned:
		fits = int64(uint32(n)) == n
	default:
		fits = int64(int32(n)) == n
	}
	if !fits {
		return fmt.Errorf("%d does not fit its variable", n)
	}
	if v.scalar.size == 8 {
		atomic.StoreInt64((*int64)(v.address), n)
	} else {
		atomic.StoreInt32((*int32)(v.address), int32(n))
	}
	return nil
}

type variableKey struct {
	event   *Event
	address unsafe.Pointer
}

var variables = map[variableKey]*Variable{}

// A closedVariable is how much of a variable is in its event's retired total.
// One that outlives its library, as a global does, may be declared again.
type closedVariable struct {
	pointer weak.Pointer[byte] // zero for memory that is not Go's, which is taken to last
	bits    uint64
}

func (c closedVariable) alive() bool {
	return c.pointer == weak.Pointer[byte]{} || c.pointer.Value() != nil
}

func weakIfGoMemory(p *byte) weak.Pointer[byte] {
	// For mapped or C memory, AddCleanup panics where weak.Make would end the process.
	defer func() { _ = recover() }()
	runtime.AddCleanup(p, func(struct{}) {}, struct{}{}).Stop()
	return weak.Make(p)
}

// adopt returns the source that e already has for the same address, if any.
func (v *Variable) adopt(e *Event) *Variable {
	key := variableKey{e, v.address}
	if shared := variables[key]; shared != nil {
		shared.owners++
		return shared
	}
	variables[key] = v
	if r := v.run.Load(); r != nil && e.retired != nil {
		closed, found := e.retired.variables[uintptr(v.address)]
		counted := v.scalar.Number(closed.bits)
		if found && closed.alive() && !v.scalar.Number(v.scalar.Load(v.address)).less(counted) {
			r.highest.Store(closed.bits)
			r.carried = Number{}.minus(counted)
		}
	}
	return nil
}

// release gives up one library's share, and reports whether others remain.
func (v *Variable) release() bool {
	if v.owners--; v.owners == 0 {
		delete(variables, variableKey{v.event, v.address})
	}
	return v.owners > 0
}

// remember notes how far a retiring variable has counted, for adopt.
func (v *Variable) remember() {
	if r := v.run.Load(); r != nil {
		retired := v.event.retirement()
		if len(retired.variables) >= max(minRetired, 2*retired.peakSources) {
			maps.DeleteFunc(retired.variables, func(_ uintptr, c closedVariable) bool { return !c.alive() })
			if len(retired.variables) > minRetired/2 {
				retired.variables = nil
			}
		}
		if retired.variables == nil {
			retired.variables = map[uintptr]closedVariable{}
		}
		retired.variables[uintptr(v.address)] = closedVariable{weakIfGoMemory((*byte)(v.address)), r.highest.Load()}
	}
}
