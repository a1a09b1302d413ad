// Package sdekit holds the source of the measuring packages, which package
// instrument compiles into programs that do not import them. To instrument a
// library, see package sde; to read its events, package papi.
package sdekit

import "embed"

// Sources has packages sde and agent, and all of this module that they import.
//
//go:embed agent/*.go agent/internal/*/*.go papi/*.go sampler/*.go sampler/internal/*/*.go sde/*.go tracer/*.go
//go:embed internal/bridge/*.go internal/calltree/*.go internal/collect/*.go internal/draft/*.go
//go:embed internal/eventlist/*.go internal/formula/*.go internal/glob/*.go internal/hist/*.go
//go:embed internal/identity/*.go internal/labelmap/*.go internal/perf/*.go internal/region/*.go
//go:embed internal/registry/*.go internal/rt/*.go internal/rt/*.s internal/stacks/*.go
//go:embed internal/symbols/*.go internal/termtext/*.go internal/tracefile/*.go
var Sources embed.FS
