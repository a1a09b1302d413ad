package otf2

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// A plan is what the writer learns from a first reading, since OTF2 tells it earlier than a stream does.
type plan struct {
	halves []half        // one for each send and receive, in order
	flows  map[int32]int // to their communicators
	posts  map[int32][]post
	rounds []*round // one for each Enter of a collective, in order

	groups    [][]int // the members of collectives' communicators
	byMembers map[string]int
}

// A half is what a send or a receive learns from the other.
type half struct {
	peer  int32 // a location; while there is none, -1 less its own
	bytes int64
}

type post struct {
	time    time.Duration
	request uint64
}

type round struct {
	members []int // locations
	root    int   // a location, or -1
	group   int   // -1 unless all parties came
}

// An exchange is a message or a round.
type exchange struct {
	region int32
	id     uint64
}

func isCollective(role trace.Role) bool { return role.Meets() && role != trace.Startup }

// postRequest and sendRequest number the requests of each kind apart.
func postRequest(n uint64) uint64 { return 2 * n }
func sendRequest(n uint64) uint64 { return 2*n + 1 }

func (p *plan) read(s trace.Stream) error {
	var matcher trace.Matcher[int]
	var posts uint64
	defs, open := s.Definitions(), map[exchange]*round{}
	p.flows, p.posts, p.byMembers = map[int32]int{}, map[int32][]post{}, map[string]int{}
	for e, err := range trace.Events(s) {
		switch {
		case err != nil:
			return err
		case e.Kind == trace.Send || e.Kind == trace.Receive:
			p.addHalf(e, &matcher)
		case e.Kind == trace.Post:
			posts++
			p.posts[e.Location] = append(p.posts[e.Location], post{max(e.Time-time.Duration(e.Size), defs.Start), postRequest(posts)})
		case e.Kind == trace.Enter && isCollective(defs.Regions[e.Ref].Role):
			p.addParty(e, open)
		}
	}
	for _, posts := range p.posts {
		slices.SortStableFunc(posts, func(a, b post) int { return cmp.Compare(a.time, b.time) })
	}
	return nil
}

func (p *plan) addHalf(e *trace.Event, matcher *trace.Matcher[int]) {
	index, matched := matcher.Match(e, len(p.halves))
	if !matched {
		p.halves = append(p.halves, half{peer: -1 - e.Location, bytes: e.Size})
		return
	}
	other := &p.halves[index]
	this := half{-1 - other.peer, max(e.Size, other.bytes)}
	*other = half{e.Location, this.bytes}
	p.halves = append(p.halves, this)
	if _, ok := p.flows[e.Ref]; !ok {
		p.flows[e.Ref] = len(p.flows)
	}
}

func (p *plan) addParty(e *trace.Event, open map[exchange]*round) {
	key := exchange{e.Ref, e.ID}
	r := open[key]
	if r == nil {
		r = &round{root: -1, group: -1}
		open[key] = r
	}
	if p.rounds, r.members = append(p.rounds, r), append(r.members, int(e.Location)); e.Flags&trace.Root != 0 {
		r.root = int(e.Location)
	}
	if int64(len(r.members)) < e.Size {
		return
	}
	delete(open, key)
	slices.Sort(r.members)
	if r.members = slices.Compact(r.members); int64(len(r.members)) != e.Size {
		return
	}
	name := string(fields{}.ints(r.members...))
	if _, known := p.byMembers[name]; !known {
		p.byMembers[name], p.groups = len(p.groups), append(p.groups, r.members)
	}
	r.group = p.byMembers[name]
	r.members = p.groups[r.group]
}

// operations are OTF2's collectives, by their numbers.
var operations = strings.Fields("barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw allreduce reduce reduce_scatter")

func operation(r *trace.Region) byte {
	name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(r.Name), "mpi_"), "i")
	return byte(max(slices.Index(operations, name), 0))
}
