package waits

import (
	"fmt"

	"github.com/sdekit/sdekit/internal/placenames"
	"github.com/sdekit/sdekit/internal/termtext"
)

// Describer returns a function that words one of the Causes for people.
func (r *Result) Describer() func(*Cause) string {
	names := placenames.New(r.Profile.Shape())
	return func(c *Cause) string { return describeCause(c, names) }
}

func describeCause(c *Cause, names *placenames.Names) string {
	text := names.Short(c.Node)
	if c.Idle && names.Tree.Frame(c.Node).Name == "go::runnable" {
		text = "waiting for a P in " + names.Short(names.Tree.Parent(c.Node))
	} else if c.Idle {
		text = "idling in " + text
	}
	if names.Location(c.Location) != "goroutines" { // the unnamed ones of the only process
		text += " on " + names.ShortLocation(c.Location)
	}
	text += " made others wait " + termtext.Roughly(c.Cost())
	switch short, long := c.Short.Sum(), c.Long.Sum(); {
	case long == 0:
		return text + ", all directly"
	case short == 0:
		return text + ", all in turn"
	default:
		return fmt.Sprintf("%s: %s directly, %s in turn", text, termtext.Roughly(short), termtext.Roughly(long))
	}
}
