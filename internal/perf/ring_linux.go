package perf

import (
	"encoding/binary"
	"errors"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Ring is the buffer into which the kernel writes a sampling event's records.
type Ring struct {
	file    *os.File
	memory  []byte
	control *unix.PerfEventMmapPage
	data    []byte
	joined  []byte // a record that wraps around the end of data
}

// A Record is one entry of a ring, such as a PERF_RECORD_SAMPLE.
type Record struct {
	Type uint32
	Misc uint16
	Body []byte // valid during the call that it is passed to
}

// MapRing gives an open event a ring of that many pages, a power of two. It
// takes over the descriptor, even if it fails.
func MapRing(fd, pages int) (*Ring, error) {
	pageSize := os.Getpagesize()
	memory, err := unix.Mmap(fd, 0, (1+pages)*pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		closeAll(fd)
		if errors.Is(err, unix.EPERM) {
			return nil, notPermitted("its buffer would exceed the limit on locked memory", "raise ulimit -l or kernel.perf_event_mlock_kb")
		}
		return nil, os.NewSyscallError("mmap of a perf event", err)
	}
	// Non-blocking, it joins the runtime's poller and needs no thread to wait.
	err = unix.SetNonblock(fd, true)
	r := &Ring{
		file:    os.NewFile(uintptr(fd), "perf event"),
		memory:  memory,
		control: (*unix.PerfEventMmapPage)(unsafe.Pointer(&memory[0])),
		data:    memory[pageSize:],
	}
	// Only a file that the poller has accepted takes deadlines.
	if err = errors.Join(err, r.file.SetReadDeadline(time.Time{})); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Follow calls woken at once and after each wake-up by the kernel, and returns
// when the ring is closed.
func (r *Ring) Follow(woken func()) {
	if conn, err := r.file.SyscallConn(); err == nil {
		_ = conn.Read(func(uintptr) bool { // fails, by design, at Close
			woken()
			return false
		})
	}
}

// Drain passes on the records that have arrived, and frees their space. It must
// not be concurrent with itself or, except from Follow, with Close.
func (r *Ring) Drain(each func(Record)) {
	const headerSize = 8
	head, tail := atomic.LoadUint64(&r.control.Data_head), r.control.Data_tail
	for head-tail >= headerSize {
		// Records are aligned to 8 bytes, so a header never wraps.
		record := r.data[tail%uint64(len(r.data)):]
		size := int(binary.NativeEndian.Uint16(record[6:]))
		if size < headerSize {
			break
		}
		if size > len(record) {
			r.joined = append(append(r.joined[:0], record...), r.data[:size-len(record)]...)
			record = r.joined
		}
		each(Record{binary.NativeEndian.Uint32(record), binary.NativeEndian.Uint16(record[4:]), record[headerSize:size]})
		tail += uint64(size)
	}
	atomic.StoreUint64(&r.control.Data_tail, head)
}

// Close waits for a call that Follow is making, then releases the ring and its event.
func (r *Ring) Close() {
	r.file.Close()
	_ = unix.Munmap(r.memory) // fails only for memory that Mmap did not return
}
