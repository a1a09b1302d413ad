//go:build linux && (amd64 || arm64)

package ebpf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// An object is a compiled file's programs and maps, in the kernel. Nothing is
// pinned, so the kernel drops them all with this process's descriptors.
type object struct {
	*ebpf.Collection
	links    map[string]link.Link
	mappings [][]byte
}

// kernelTypeCache spares each load from indexing the kernel's BTF again.
var kernelTypeCache = btf.NewCache()

// loadObject loads a compiled file, after any adjustments.
func loadObject(file []byte, adjustments ...func(*ebpf.CollectionSpec)) (*object, error) {
	spec, err := ebpf.LoadCollectionSpecFromReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	for _, adjust := range adjustments {
		adjust(spec)
	}
	collection, err := ebpf.NewCollectionWithOptions(spec, ebpf.CollectionOptions{Cache: kernelTypeCache})
	if err != nil {
		return nil, err
	}
	return &object{Collection: collection, links: map[string]link.Link{}}, nil
}

// attach hooks programs to their tracepoints, unless they are already.
func (o *object) attach(programs ...string) error {
	for _, name := range programs {
		if o.links[name] != nil {
			continue
		}
		hook, err := link.AttachTracing(link.TracingOptions{Program: o.Programs[name]})
		if err != nil {
			return fmt.Errorf("attaching %s: %w", name, err)
		}
		o.links[name] = hook
	}
	return nil
}

// mapArray returns an array's elements, which are valid until o is closed. The
// library's own mapping would last until a garbage collection.
func mapArray[T any](o *object, name string) ([]T, error) {
	array, size := o.Maps[name], unsafe.Sizeof(*new(T))
	if uintptr(array.ValueSize()) != size {
		return nil, fmt.Errorf("an element of %s has %d bytes in C and %d in Go", name, array.ValueSize(), size)
	}
	length := int(array.MaxEntries())
	memory, err := unix.Mmap(array.FD(), 0, length*int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", name, err)
	}
	o.mappings = append(o.mappings, memory)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), length), nil
}

func (o *object) Close() error {
	// Detaching waits for the kernel's grace periods, which overlap this way.
	var detaching sync.WaitGroup
	for _, hook := range o.links {
		detaching.Go(func() { _ = hook.Close() }) // it only closes descriptors
	}
	detaching.Wait()
	var err error
	for _, memory := range o.mappings {
		err = errors.Join(err, unix.Munmap(memory))
	}
	o.Collection.Close()
	return err
}

// run runs a program on the calling thread. It returns an errno, or 0. Unlike
// the library's Run, this does not allocate or enter the scheduler.
func run(program *ebpf.Program, first, second uint64) error {
	args := [...]uint64{first, second}
	attr := struct {
		program, result uint32
		_               [8]uint32
		argsSize, _     uint32
		args            unsafe.Pointer
		_               [3]uint64
	}{program: uint32(program.FD()), argsSize: uint32(unsafe.Sizeof(args)), args: unsafe.Pointer(&args)}
	_, _, errno := unix.RawSyscall(unix.SYS_BPF, unix.BPF_PROG_TEST_RUN, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr))
	if errno == 0 {
		errno = unix.Errno(attr.result)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

// A shared value is loaded for its first user and closed after its last.
type shared[T io.Closer] struct {
	load func() (T, error)

	mu    sync.Mutex
	users int
	value T
}

func (s *shared[T]) acquire() (value T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users == 0 {
		if err := checkKernel(); err != nil {
			return value, err
		}
		if s.value, err = s.load(); err != nil {
			return value, explain(err)
		}
	}
	s.users++
	return s.value, nil
}

func (s *shared[T]) release() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users == 0 {
		err, s.value = s.value.Close(), *new(T)
	}
	return err
}
