// Package sampler attributes events to the call paths that caused them, and
// writes the result as a pprof profile.
//
// An event may be a library's push counter or recorder, a perf event such as
// CPU time, page faults or cycles, or, in a program that imports papi/ebpf,
// ebpf:::off-cpu. Any number of samplers can run at once, and beside
// runtime/pprof.
//
// What a profile cannot give to a call path is in nodes of its own, whose names
// are in parentheses, so that totals hold. See docs/sampler.md.
package sampler
