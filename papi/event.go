package papi

// Kind says how an event's values relate to time.
type Kind uint8

const (
	// Cumulative events only go up. A set reports their growth since Start or Reset.
	Cumulative Kind = iota + 1
	// Instant events are levels. A set reports their present value.
	Instant
	// Distribution events are read by statistic, such as :P99, over the values
	// recorded since Start or Reset.
	Distribution
	// Series events keep every element, and are read by statistic or with [Elements].
	Series
	// CountingSet events read as their number of keys; [Counts] gives the entries.
	CountingSet
)

func (k Kind) String() string {
	if k < Cumulative || k > CountingSet {
		return "unknown"
	}
	return [...]string{"cumulative", "instant", "distribution", "series", "counting set"}[k-Cumulative]
}

// An Event describes something that can be counted.
type Event struct {
	Name     string // as an event set takes it
	Kind     Kind
	Unit     string // "s" for seconds, "By" for bytes, empty for a plain count
	Help     string
	Labels   []string // the names of its labels, sorted
	Writable bool
	Err      error // why it cannot be counted here; nil if it can
}
