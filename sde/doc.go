// Package sde lets a library say what happens inside it, at next to no cost.
//
// A library declares its events once and updates them as it works:
//
//	lib := sde.NewLibrary("cache")
//	hits := lib.Counter("hits")
//	hits.Inc()
//
// It chooses no back end. An application reads the event as sde:::cache::hits
// through package papi.
//
// No update panics, waits for a reader or starts a goroutine, and all are safe
// for concurrent use. A nil handle does nothing. A bad declaration gives a
// handle that works but that readers cannot find, and [Library.Err] says why. A
// bad update is ignored and counted in sde:::sdekit::misuse.
//
// With the build tag sdeoff the package compiles to nothing: every handle is
// nil, and every value is zero.
package sde
