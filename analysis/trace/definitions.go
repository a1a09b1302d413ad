package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Definitions describe what a stream's events refer to.
type Definitions struct {
	Origin     time.Time     // the run's start
	Start, End time.Duration // of the part that the stream covers
	Processes  []Process
	Locations  []Location
	Regions    []Region
	Metrics    []Metric
	Frames     []Frame // the first stands for no frame
}

// Unlinked reports whether there are several locations, and no flow or barrier to show how they depend on each other.
func (d *Definitions) Unlinked() bool {
	return len(d.Locations) > 1 && !slices.ContainsFunc(d.Regions, func(r Region) bool { return r.Role == Flow || r.Role.Meets() })
}

// A Process is one of a run's.
type Process struct {
	Host, Program string
	PID           int
	Rank          int // negative if it has none
	Procs         int // how many of its locations can run at once; 0 if unknown
}

func (p Process) String() string {
	text := p.Program
	if p.Rank >= 0 {
		text += fmt.Sprint(" rank ", p.Rank)
	} else if p.PID != 0 {
		text += fmt.Sprint(" pid ", p.PID)
	}
	if p.Host != "" {
		text += " on " + p.Host
	}
	return strings.TrimSpace(text)
}

// A LocationKind says what a location is.
type LocationKind uint8

const (
	Goroutine LocationKind = iota
	Thread
	WholeProcess // it has values and samples, but no regions
	GPUStream
)

// A Location is where events happen one after another.
type Location struct {
	Process int
	Kind    LocationKind
	ID      uint64 // among its process's locations of that kind
	Name    string // may be empty
}

func (l Location) String() string {
	switch {
	case l.Name != "":
		return l.Name
	case l.Kind == Goroutine:
		return fmt.Sprint("goroutine ", l.ID)
	case l.Kind == GPUStream:
		return fmt.Sprint("GPU stream ", l.ID)
	case l.Kind == Thread:
		return fmt.Sprint("thread ", l.ID)
	}
	return "process"
}

// A Role says what a location does in a region.
type Role uint8

const (
	Work    Role = iota
	Wait         // for something that the trace does not show
	Flow         // it waits for a message, or for one to be taken
	Barrier      // it waits for the other parties
	Tracer       // it waits for the tracer
	Unknown      // the trace has lost which region it is

	Poll       // it asks whether a message has come, as MPI_Test does
	AllToAll   // a collective in which each party needs every other, as MPI_Allreduce
	Collective // any other that synchronises, as MPI_Bcast or MPI_Reduce
	Startup    // all processes begin together, as in MPI_Init
	Shutdown   // MPI_Finalize, in which none waits for another
)

// Meets reports whether locations leave a region with this role only after others have entered it.
func (r Role) Meets() bool { return r == Barrier || r == AllToAll || r == Collective || r == Startup }

func (r Role) String() string {
	if r > Shutdown {
		r = Unknown
	}
	return [...]string{"work", "wait", "flow", "barrier", "tracer", "unknown", "poll", "all-to-all", "collective", "startup", "shutdown"}[r]
}

// A Region is a stretch of code, a flow or a barrier. All processes share one.
type Region struct {
	Library, Name string
	Labels        []Label
	Role          Role
}

// A Label tells a library's instances apart.
type Label struct{ Name, Value string }

// ShortName is the same for all instances of a library: "library::name".
func (r Region) ShortName() string {
	if r.Library == "" {
		return r.Name
	}
	return r.Library + "::" + r.Name
}

// String adds the labels to the short name.
func (r Region) String() string {
	if len(r.Labels) == 0 {
		return r.ShortName()
	}
	var labels []string
	for _, label := range r.Labels {
		value := label.Value
		if strings.ContainsAny(value, `,={}"`) {
			value = strconv.Quote(value)
		}
		labels = append(labels, label.Name+"="+value)
	}
	return r.ShortName() + "{" + strings.Join(labels, ",") + "}"
}

// A Metric is a counter track or a source of samples. Values are their whole process's.
type Metric struct {
	Name, Unit string
	Cumulative bool
}

// A Frame is a function in a call stack.
type Frame struct {
	Caller         int // a lower index; 0 for the outermost frame
	Function, File string
	Line           int
}
