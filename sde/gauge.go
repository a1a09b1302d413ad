package sde

import (
	"github.com/sdekit/sdekit/internal/registry"
	"github.com/sdekit/sdekit/internal/rt"
)

// A Gauge is a level that goes up and down. It is one atomic word, so
// goroutines that update it at once contend; a [Var] costs nothing.
type Gauge struct{ impl registry.Gauge }

// Gauge declares a gauge.
func (lib *Library) Gauge(name string, options ...Option) *Gauge {
	if lib.absent() {
		return nil
	}
	g := new(Gauge)
	lib.events.Declare(eventSettings(name, registry.FormGauge, 0, options).Declaration, g.impl.Init())
	return g
}

// Set sets the level. Readers see NaN as an invalid value.
func (g *Gauge) Set(x float64) {
	if rt.Enabled && g != nil {
		g.impl.Set(x)
	}
}

// Add moves the level by x. NaN is ignored and counted as misuse.
func (g *Gauge) Add(x float64) {
	if rt.Enabled && g != nil {
		g.impl.Add(x)
	}
}

// Value returns this handle's level.
func (g *Gauge) Value() float64 {
	if !rt.Enabled || g == nil {
		return 0
	}
	return g.impl.Value()
}
