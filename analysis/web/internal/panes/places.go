package panes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const (
	maxCells   = 1024 // of the heat map
	maxMembers = 100  // of a group; more are put in ranges
)

// A group is a host, a rank, a range of either, or one location.
type group struct {
	ID    string `json:"id"` // the positions from the top down, with dots between
	Name  string `json:"name"`
	Count int    `json:"count"` // of locations
	Leaf  bool   `json:"leaf,omitempty"`

	from        int // in places.order
	first, last string
	members     []*group
}

// places are the locations as a tree.
type places struct {
	all    []profile.Location
	order  []int32  // indexes of all, as the tree has them
	leaves []string // ids, in that order
	groups map[string]*group
}

func newPlaces(all []profile.Location) *places {
	p := &places{all: all, order: make([]int32, len(all)), leaves: make([]string, len(all)), groups: map[string]*group{}}
	for i := range p.order {
		p.order[i] = int32(i)
	}
	slices.SortFunc(p.order, func(a, b int32) int { return all[a].Compare(all[b]) })
	hosts, hostOf := map[string]int{}, make([]int, len(all)) // hosts come in the order of their first ranks
	for _, i := range p.order {
		if _, known := hosts[all[i].Host]; !known {
			hosts[all[i].Host] = len(hosts)
		}
		hostOf[i] = hosts[all[i].Host]
	}
	slices.SortStableFunc(p.order, func(a, b int32) int { return hostOf[a] - hostOf[b] })
	levels := []func(profile.Location) string{func(l profile.Location) string { return l.Host }, rankName}
	p.number(&group{Count: len(all), members: p.split(0, len(all), levels)}, "")
	return p
}

func rankName(l profile.Location) string {
	if l.Rank == profile.None {
		return ""
	}
	return "rank " + strconv.FormatInt(l.Rank, 10)
}

// split groups a stretch of the order by the first level. One that divides nothing, or has no name, is left out.
func (p *places) split(from, to int, levels []func(profile.Location) string) (groups []*group) {
	for start, end := from, from; start < to; start = end {
		g := &group{from: start, Count: 1, Leaf: true}
		if end++; len(levels) == 0 {
			g.Name = p.all[p.order[start]].String()
		} else {
			for g.Name = levels[0](p.all[p.order[start]]); end < to && levels[0](p.all[p.order[end]]) == g.Name; {
				end++
			}
			g.Count, g.Leaf, g.members = end-start, false, p.split(start, end, levels[1:])
			if g.Name == "" || g.Count == to-from || g.Count == 1 && (len(levels) == 1 || g.members[0].Name == g.Name) {
				groups = append(groups, g.members...)
				continue
			}
		}
		g.first, g.last = g.Name, g.Name
		groups = append(groups, g)
	}
	return groups
}

// number gives ids to a group and its members, and puts those in ranges if they are many.
func (p *places) number(g *group, id string) {
	if g.ID, p.groups[id] = id, g; g.Leaf {
		p.leaves[g.from] = id
	}
	for len(g.members) > maxMembers {
		var ranges []*group
		for members := range slices.Chunk(g.members, maxMembers) {
			first, last := members[0], members[len(members)-1]
			ranges = append(ranges, &group{Name: first.first + " … " + last.last, Count: last.from + last.Count - first.from,
				from: first.from, first: first.first, last: last.last, members: members})
		}
		g.members = ranges
	}
	for i, member := range g.members {
		p.number(member, strings.TrimPrefix(id+"."+strconv.Itoa(i), "."))
	}
}

func (p *places) group(id string) (*group, error) {
	if g := p.groups[id]; g != nil {
		return g, nil
	}
	return nil, fmt.Errorf("this run has no location %q", id)
}

func (p *places) perCell() int { return max(1, (len(p.all)+maxCells-1)/maxCells) }

// A cell of the heat map leads to a location.
type cell struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (p *places) cell(at int) cell { return cell{p.leaves[at], p.all[p.order[at]].String()} }

// placesUnder lists the members of a group. At the top it names the heat map's cells too, if each is one location.
func (p *panes) placesUnder(args page.Args) (any, error) {
	places := p.places()
	g, err := places.group(args["under"])
	if err != nil {
		return nil, err
	}
	var cells []cell
	if g.ID == "" && places.perCell() == 1 {
		for at := range places.order {
			cells = append(cells, places.cell(at))
		}
	}
	return map[string]any{"rows": g.members, "cells": cells, "perCell": places.perCell()}, nil
}

// spreadOver is a row's values in the order of the places.
type spreadOver struct {
	values []float64
	*profile.Spread
}

// spreadAnswer gives each value with its heat: its mean over locations, as a share of the greatest.
type spreadAnswer struct {
	Groups map[string][2]page.Number `json:"groups"`          // the members of "under", or all if locations are few
	Cells  [][2]page.Number          `json:"cells,omitempty"` // the greatest of each bin, if locations are many
	Peaks  []cell                    `json:"peaks,omitempty"` // where those are
	Stats  map[string]page.Number    `json:"stats,omitempty"`
	Worst  *cell                     `json:"worst,omitempty"`
}

// spread tells how the self or total ("by") of a node or function is spread over locations.
func (p *panes) spread(args page.Args) (any, error) {
	places := p.places()
	g, err := places.group(args["under"])
	if err != nil {
		return nil, err
	}
	s, err := p.spreads.get(fmt.Sprintf("%q", []string{args["metric"], args["node"], args["function"], args["by"]}),
		func() (spreadOver, error) { return p.readSpread(args) })
	if err != nil {
		return nil, err
	}
	answer, greatest := spreadAnswer{Groups: map[string][2]page.Number{}}, 1.0
	if s.Spread != nil {
		greatest = max(s.Percentiles[4], -s.Percentiles[0])
		answer.Worst = new(places.cell(peak(s.values)))
		answer.Stats = map[string]page.Number{"imbalance": page.Number(s.Imbalance), "mean": page.Number(s.Mean),
			"min": page.Number(s.Percentiles[0]), "median": page.Number(s.Percentiles[2]), "max": page.Number(s.Percentiles[4])}
	}
	size := places.perCell()
	for pending := slices.Clone(g.members); len(pending) > 0; pending = pending[1:] {
		member := pending[0]
		total := sum(s.values[member.from:][:member.Count])
		answer.Groups[member.ID] = [2]page.Number{page.Number(total), share(total/float64(member.Count), greatest)}
		if size == 1 {
			pending = append(pending, member.members...)
		}
	}
	for from := 0; size > 1 && g.ID == "" && from < len(s.values); from += size {
		at := from + peak(s.values[from:min(from+size, len(s.values))])
		answer.Cells = append(answer.Cells, [2]page.Number{page.Number(s.values[at]), share(s.values[at], greatest)})
		answer.Peaks = append(answer.Peaks, places.cell(at))
	}
	return answer, nil
}

func peak(values []float64) (at int) {
	for i, x := range values {
		if math.Abs(x) > math.Abs(values[at]) {
			at = i
		}
	}
	return at
}

func (p *panes) readSpread(args page.Args) (spreadOver, error) {
	inclusive := args["by"] == "total"
	metric, err := p.metric(args)
	source, nodes, chosenErr := p.chosen(args, inclusive)
	if err := cmp.Or(err, chosenErr); err != nil {
		return spreadOver{}, err
	}
	values, spread, err := profile.ByLocation(source, metric, nodes, inclusive)
	if err != nil {
		return spreadOver{}, err
	}
	ordered := make([]float64, len(values))
	for at, i := range p.places().order {
		ordered[at] = values[i]
	}
	return spreadOver{ordered, spread}, nil
}
