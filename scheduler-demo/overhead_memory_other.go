//go:build !linux

package main

import "os"

// Here each child has memory of its own, which widens the intervals.

func newSharedMemory() (*os.File, error) { return nil, nil }

func mapSharedCells(n int) ([]cell, error) { return make([]cell, n), nil }
