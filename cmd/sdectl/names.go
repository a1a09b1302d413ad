package main

import "github.com/sdekit/sdekit/internal/eventlist"

// qualify makes perf events of the names in a list that have no component.
func qualify(list string) string { return eventlist.Qualify(list) }
