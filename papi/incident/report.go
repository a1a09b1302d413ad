package incident

import "github.com/sdekit/sdekit/papi"

// A Report is a log at one time. Print it for people, or marshal it as JSON.
// Weights are in multiples of the threshold, so that those of a time are times.
type Report struct {
	Event     string     `json:"event"`
	Threshold int64      `json:"threshold"`
	Incidents int64      `json:"incidents"`
	Weight    int64      `json:"weight"`   // of the incidents
	Patterns  []Pattern  `json:"patterns"` // up to 256, heaviest first
	Latest    []Incident `json:"latest"`   // up to 32, oldest first

	Missed     int64 `json:"missed"`     // the weight of overflows that had no scene, which Weight leaves out
	Ungrouped  int64 `json:"ungrouped"`  // the part of Weight in patterns that made room for others
	Unfollowed int   `json:"unfollowed"` // the most goroutines that a scene could not follow
}

// A Pattern is the incidents in which the same places had as many goroutines,
// whichever those were. Above 8, numbers up to the same power of two match.
type Pattern struct {
	Share     float64  `json:"share"` // of the report's weight
	Weight    int64    `json:"weight"`
	Incidents int64    `json:"incidents"`
	Groups    []Group  `json:"groups"`            // waits first
	Partial   bool     `json:"partial,omitempty"` // there were more places than the 32 fullest
	Sites     []Site   `json:"sites,omitempty"`   // up to 16, heaviest first
	Example   Incident `json:"example"`           // drawn at random, by weight
	sites     tally[[2]Frame, Site]
}

// A Group is a place, with the fewest and most goroutines that a pattern had there.
type Group struct {
	papi.Place
	Min int `json:"min"`
	Max int `json:"max"`
}

// A Site is a line that incremented the event.
type Site struct {
	Frame
	Caller Frame `json:"caller"` // since the line is often in a wrapper
	Weight int64 `json:"weight"`
}
