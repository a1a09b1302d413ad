package otf2

import (
	"strings"

	"github.com/sdekit/sdekit/analysis/trace"
)

// globalMembers flags a group whose events name peers by their rank in the whole paradigm.
const globalMembers = 1

func (a *archive) defineCommunicators(t *table, locations map[uint64]int32) {
	type group struct {
		members  []uint64
		paradigm byte
		flags    uint64
	}
	groups, worlds := map[uint64]group{}, map[byte][]int32{}
	t.each(groupDef, func(id uint64, r *record) {
		r.number()
		r.byte()
		members := r.numbers(r.number())
		if len(r.rest) == 0 {
			return
		}
		switch kind, paradigm, flags := r.byte(), r.byte(), r.number(); kind {
		case locationsGroup:
			worlds[paradigm] = nil
			for _, member := range members {
				index, known := locations[member]
				if !known {
					r.short = true
					return
				}
				worlds[paradigm] = append(worlds[paradigm], index)
			}
		case ranksGroup, selfGroup:
			groups[id] = group{members, paradigm, flags}
		}
	})
	resolved := map[uint64]communicator{}
	for id, g := range groups {
		var c communicator
		world := worlds[g.paradigm]
		for _, rank := range g.members {
			if rank < uint64(len(world)) {
				c.members = append(c.members, world[rank])
			}
		}
		if c.peers = c.members; g.flags&globalMembers != 0 {
			c.peers = world
		}
		if len(c.members) == len(g.members) {
			resolved[id] = c
		}
	}
	a.comms = map[uint64]*communicator{}
	flows := map[string]int32{}
	for i, r := range a.defs.Regions {
		if r.Role == trace.Flow && a.ours {
			flows[r.ShortName()] = int32(i)
		}
	}
	t.each(communicatorDef, func(id uint64, r *record) {
		name := a.text(r)
		if c, known := resolved[r.number()]; known {
			if name, _, _ = strings.Cut(name, "{"); name == "" {
				name = "messages"
			}
			if _, known := flows[name]; !known {
				flows[name] = a.addRegion(trace.Region{Name: name, Role: trace.Flow})
			}
			c.number, c.flow = uint64(len(a.comms)+1), flows[name]
			a.comms[id] = &c
		}
	})
	if a.ranks = int64(len(a.defs.Processes)); !a.ours && len(worlds[mpiParadigm]) > 0 {
		a.assignRanks(worlds[mpiParadigm])
	}
}

// assignRanks numbers the processes, and has each thread speak as the one that MPI knows its process by.
func (a *archive) assignRanks(world []int32) {
	a.ranks = int64(len(world))
	speakers := map[int]int32{}
	for rank, location := range world {
		p := a.defs.Locations[location].Process
		a.defs.Processes[p].Rank, speakers[p] = rank, location
		if strings.HasPrefix(a.defs.Processes[p].Program, "MPI Rank ") {
			a.defs.Processes[p].Program = "MPI"
		}
	}
	for i, l := range a.defs.Locations {
		if speaker, known := speakers[l.Process]; known {
			a.sources[i].speaker = speaker
		}
	}
	for _, location := range world {
		a.sources[location].speaker = location
	}
}

// peer returns the location that has a rank, as self sees it.
func (c *communicator) peer(rank uint64, self int32) (location int32, known bool) {
	switch {
	case c == nil:
		return 0, false
	case len(c.members) == 0:
		return self, true
	case rank >= uint64(len(c.peers)):
		return 0, false
	}
	return c.peers[rank], true
}
