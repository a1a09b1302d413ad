package web

import (
	"github.com/sdekit/sdekit/analysis/web/internal/flame"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
	"github.com/sdekit/sdekit/analysis/web/internal/panes"
	"github.com/sdekit/sdekit/analysis/web/internal/summary"
	"github.com/sdekit/sdekit/analysis/web/internal/timeline"
)

// parts are in the order of their tabs. Making one does no work.
var parts = []func(*page.Run) page.Part{
	// summary
	summary.New,

	// profile
	panes.New,

	// flame graph
	flame.New, flame.NewDiff,

	// timeline
	timeline.New,
}
