// Package perftest gives tests of kernel counters, on Linux, workloads of known
// size and processes of their own.
package perftest
