package panes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/web/internal/page"
	"github.com/sdekit/sdekit/internal/table"
)

// The single file's budgets, in bytes of JSON, which shrinks to about a quarter there.
const (
	rowBytes    = 4 << 20
	spreadBytes = 4 << 20
	sourceBytes = 2 << 20
)

// A saver keeps answers, and counts their size. After an error it keeps none.
type saver struct {
	*panes
	keep  func(string, page.Args) (any, error)
	err   error
	bytes int

	nodes     map[string]bool // whose paths are kept
	uncovered map[string]bool // what is cut short
}

func (s *saver) ask(question string, args page.Args) (answer any) {
	if s.err == nil {
		answer, s.err = s.keep("profile-"+question, args)
		text, err := json.Marshal(answer)
		s.bytes, s.err = s.bytes+len(text)+len(args.Key(question)), cmp.Or(s.err, err)
	}
	return answer
}

func (p *panes) save(keep func(string, page.Args) (any, error)) (string, error) {
	s := &saver{panes: p, keep: keep, nodes: map[string]bool{}, uncovered: map[string]bool{}}
	shape := p.contexts.Shape()
	s.ask("metrics", nil)
	for id, g := range p.places().groups {
		if id == "" || !g.Leaf && p.places().perCell() == 1 {
			s.ask("places", page.Args{"under": id})
		}
	}
	weights := make([]float64, len(shape.Metrics))
	for metric := range weights {
		if total, _ := s.ask("total", page.Args{"metric": strconv.Itoa(metric)}).(page.Number); total != 0 {
			weights[metric] = 1
		}
	}
	if len(weights) == 0 {
		return "", s.err
	}
	weights[shape.Default] = max(1, sum(weights)/2)
	var counts string
	for metric, weight := range weights {
		contexts, spreads := s.saveMetric(strconv.Itoa(metric), weight/sum(weights))
		if metric == shape.Default && min(contexts, cmp.Or(spreads, contexts)) < shape.Tree.Len() {
			counts = fmt.Sprintf("%s has %s of %s contexts", shape.Metrics[metric].Name, table.Count(int64(contexts)), table.Count(int64(shape.Tree.Len())))
			if len(shape.Locations) > 1 {
				counts += ", " + table.Count(int64(spreads)) + " by location"
			}
		}
	}
	if p.run.Sources != nil {
		s.saveSources()
	}
	if len(s.uncovered) == 0 {
		return "", s.err
	}
	if counts != "" {
		counts = " (" + counts + ")"
	}
	return "the profile has the costliest " + strings.Join(slices.Sorted(maps.Keys(s.uncovered)), " and ") + counts, s.err
}

// saveMetric spends a part of the budgets, and returns how many contexts it has kept, and how many by location.
func (s *saver) saveMetric(metric string, part float64) (contexts, spreads int) {
	hot, _ := s.ask("hot", page.Args{"metric": metric}).(string)
	s.ask("callees", page.Args{"metric": metric, "under": "", "page": "0"})
	onPath := map[string]bool{}
	if path, ok := s.ask("node", page.Args{"node": hot}).([]string); ok {
		for _, id := range path {
			onPath[id] = true
		}
	}
	tree := s.saveRows("callees", page.Args{"metric": metric}, onPath, part*rowBytes*0.6)
	spreads = s.saveSpreads(metric, "node", tree, []string{"total", "self"}, part*0.6)
	for _, by := range []string{"self", "total"} {
		chains := s.saveRows("callers", page.Args{"metric": metric, "by": by}, nil, part*rowBytes*0.2)
		s.saveSpreads(metric, "function", chains, []string{by}, part*0.2)
	}
	return len(tree), spreads
}

// saveRows opens rows from the top, those that it must and then the costliest, while the budget lasts. It returns all in that order.
func (s *saver) saveRows(question string, fixed page.Args, must map[string]bool, budget float64) (kept []row) {
	type list struct {
		under  string
		page   int
		weight float64
	}
	weight := func(r row) float64 {
		switch {
		case must[r.ID]:
			return math.Inf(1)
		case fixed["by"] == "self":
			return math.Abs(float64(r.Self)) / float64(1+strings.Count(r.ID, "."))
		}
		return math.Abs(float64(r.Total)) / float64(1+strings.Count(r.ID, "."))
	}
	pending, end := []list{{weight: math.Inf(1)}}, s.bytes+int(budget)
	add := func(l list) {
		at, _ := slices.BinarySearchFunc(pending, l, func(a, b list) int { return cmp.Compare(a.weight, b.weight) })
		pending = slices.Insert(pending, at, l)
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; s.bytes >= end && !math.IsInf(next.weight, 1) {
			if next.weight > 0 {
				s.uncovered[question] = true
			}
			break
		}
		args := page.Args{"under": next.under, "page": strconv.Itoa(next.page)}
		maps.Copy(args, fixed)
		answer, _ := s.ask(question, args).(rows)
		for _, r := range answer.Rows {
			if kept = append(kept, r); !r.Leaf {
				add(list{r.ID, 0, weight(r)})
			}
			if question == "callees" && !s.nodes[r.ID] {
				s.nodes[r.ID] = true
				s.ask("node", page.Args{"node": r.ID})
			}
		}
		if answer.More > 0 {
			add(list{next.under, next.page + 1, weight(kept[len(kept)-1])})
		}
	}
	slices.SortStableFunc(kept, func(a, b row) int { return cmp.Compare(weight(b), weight(a)) })
	return kept
}

func (s *saver) saveSpreads(metric, kind string, kept []row, columns []string, part float64) (count int) {
	if len(s.contexts.Shape().Locations) < 2 {
		return 0
	}
	end := s.bytes + int(part*spreadBytes)
	for i, r := range kept {
		if i > 0 && s.bytes >= end {
			if r.Total != 0 {
				s.uncovered["rows by location"] = true
			}
			return i
		}
		for _, by := range columns {
			s.ask("spread", page.Args{"metric": metric, kind: r.ID, "by": by, "under": ""})
		}
	}
	return len(kept)
}

func (s *saver) saveSources() {
	shape := s.contexts.Shape()
	found, err := s.found()
	files, linesErr := s.files(page.Args{"metric": strconv.Itoa(shape.Default)})
	s.err = cmp.Or(s.err, err, linesErr)
	cost := func(file string) page.Number { return cmp.Or(files[file], &fileLines{}).greatest }
	names := slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(cmp.Compare(cost(b), cost(a)), cmp.Compare(a, b)) })
	end := s.bytes + sourceBytes
	for i, file := range names {
		if s.bytes >= end {
			names, s.uncovered["source files"] = names[:i], true
			break
		}
		s.ask("text", page.Args{"file": file})
	}
	for metric := range shape.Metrics {
		for _, file := range names {
			s.ask("lines", page.Args{"metric": strconv.Itoa(metric), "file": file})
		}
	}
}
