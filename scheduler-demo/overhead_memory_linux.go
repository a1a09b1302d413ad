package main

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedMemoryFD is where a child finds the first of its ExtraFiles.
const sharedMemoryFD = 3

// newSharedMemory returns an empty file in memory, for the children to inherit.
func newSharedMemory() (*os.File, error) {
	fd, err := unix.MemfdCreate("chains", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", err)
	}
	return os.NewFile(uintptr(fd), "chains"), nil
}

// mapSharedCells maps that file in a child, until the child exits.
func mapSharedCells(n int) ([]cell, error) {
	// Only a file in memory has seals, so no other is resized by mistake.
	if _, err := unix.FcntlInt(sharedMemoryFD, unix.F_GET_SEALS, 0); err != nil {
		return nil, fmt.Errorf("no shared memory was inherited: %w", err)
	}
	if err := unix.Ftruncate(sharedMemoryFD, int64(n)*cellBytes); err != nil {
		return nil, fmt.Errorf("sizing shared memory: %w", err)
	}
	data, err := unix.Mmap(sharedMemoryFD, 0, n*cellBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
	if err != nil {
		return nil, fmt.Errorf("mapping shared memory: %w", err)
	}
	return unsafe.Slice((*cell)(unsafe.Pointer(&data[0])), n), nil
}
