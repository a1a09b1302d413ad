//go:build !linux

package main

import "fmt"

func pinToCPU(int) {}

func rawGroupRead(t *trial) { t.must(fmt.Errorf("%w: it needs Linux", errUnavailable)) }
