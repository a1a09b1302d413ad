package papi

import (
	"github.com/sdekit/sdekit/internal/bridge"
	"github.com/sdekit/sdekit/internal/registry"
)

func init() {
	bridge.Describe = func(description any) any { return describeSDE(description.(registry.Description)) }
	bridge.BoundWaits = func(set any) {
		for _, p := range set.(*EventSet).meters.parts {
			if m, ok := p.Meter.(*sdeMeter); ok {
				registry.BoundWaits(m.views)
			}
		}
	}
}
