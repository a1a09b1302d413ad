package registry

import "context"

// BoundWaits has each pass over the views call their callbacks as a snapshot does:
// one that takes over [CallbackTimeout] spoils only its own values, and is not called
// again until it returns. The views must not be in use meanwhile.
func BoundWaits(views []*View) {
	for _, v := range views {
		v.boundWith = &views
	}
}

// prefetch calls the views' callbacks, unless the pass has done so.
func (p *Pass) prefetch(views []*View) {
	if p.results != nil {
		return
	}
	var sources []*Source
	for _, v := range views {
		sources = v.appendSources(sources)
	}
	ctx, cancel := context.WithTimeout(context.Background(), CallbackTimeout)
	defer cancel()
	p.results = prefetch(ctx, sources).results
}
