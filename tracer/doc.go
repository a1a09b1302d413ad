// Package tracer records every region, flow and barrier of package sde, with its
// time and goroutine, in a file that survives a crash:
//
//	t, err := tracer.Start(file)
//	...
//	err = t.Stop() // says so if any event was lost, and how many
//
// Options add counter tracks and call stacks, choose regions by name, or keep the
// latest events in memory as a flight recorder. Package analysis/sdetrace reads the
// file, and "sdectl convert" makes it into one for a viewer. See docs/tracer.md.
package tracer
