package web

import (
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// parts are in the order of their tabs. Making one does no work.
var parts = []func(*page.Run) page.Part{
	// summary

	// profile

	// flame graph

	// timeline
}
