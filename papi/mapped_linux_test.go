//go:build !sdeoff

package papi_test

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

func TestVariableInMappedMemory(t *testing.T) {
	page, err := unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	must(t, err)
	count := (*int64)(unsafe.Pointer(&page[0]))
	lib, p := newLibrary(t)
	sde.Var(lib, "count", count, sde.Cumulative)
	set := startSet(t, papi.Process, p+"count")
	*count = 9
	lib.Close()
	must(t, unix.Munmap(page))
	wantInts(t, read(t, set), 9)
}
