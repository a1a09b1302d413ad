package panes

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const pageRows = 100

// A row is a context, or a function with a chain of its callers.
type row struct {
	ID         string      `json:"id"` // a node, or frames with dots between
	Name       string      `json:"name"`
	File       string      `json:"file,omitempty"`
	Line       int32       `json:"line,omitempty"`
	Inner      bool        `json:"inner,omitempty"` // a loop or line
	Leaf       bool        `json:"leaf,omitempty"`
	Self       page.Number `json:"self"`
	Total      page.Number `json:"total"`
	SelfShare  page.Number `json:"selfShare"`
	TotalShare page.Number `json:"totalShare"`
}

type rows struct {
	Rows []row `json:"rows"`
	More int   `json:"more"` // after these
}

func newRow(id string, f *profile.Frame, self, total, whole float64) row {
	return row{ID: id, Name: f.Name, File: f.File, Line: f.Line, Inner: f.Kind != profile.Function && f.Kind != profile.Entry,
		Self: page.Number(self), Total: page.Number(total), SelfShare: share(self, whole), TotalShare: share(total, whole)}
}

// pageOf returns the page that args ask for, or else the one item that they name as "only".
func pageOf[T ~int32](items []T, args page.Args, describe func(T) row) (any, error) {
	number, err := args.Int("page", len(items)/pageRows+1)
	if err != nil {
		return nil, err
	}
	end := min(len(items), (number+1)*pageRows)
	answer := rows{Rows: []row{}, More: len(items) - end}
	if only, ok := args["only"]; ok {
		items = slices.DeleteFunc(items, func(item T) bool { return strconv.Itoa(int(item)) != only })
	} else {
		items = items[number*pageRows : end]
	}
	for _, item := range items {
		answer.Rows = append(answer.Rows, describe(item))
	}
	return answer, nil
}

// callees lists the children of the node "under", largest first. Above the root is nothing.
func (p *panes) callees(args page.Args) (any, error) {
	v, err := p.view(p.contexts, args)
	if err != nil {
		return nil, err
	}
	nodes := []profile.Node{profile.Root}
	if args["under"] != "" {
		parent, err := args.Int("under", v.Tree.Len())
		if err != nil {
			return nil, err
		}
		nodes = slices.Clone(p.children().Of(profile.Node(parent)))
		v.Tree.Sort(nodes, v.Total)
	}
	return pageOf(nodes, args, func(n profile.Node) row {
		r := newRow(strconv.Itoa(int(n)), v.Tree.Frame(n), v.Self[n], v.Total[n], v.Total[profile.Root])
		r.Leaf = len(p.children().Of(n)) == 0
		return r
	})
}

// hot returns the end of the hot path, as sdectl hot-path finds it, or the step before if that costs more by itself.
func (p *panes) hot(args page.Args) (any, error) {
	v, err := p.view(p.contexts, args)
	if err != nil {
		return nil, err
	}
	path := append([]profile.Node{profile.Root}, v.HotPath(0.5)...)
	end := path[len(path)-1]
	if parent := v.Tree.Parent(end); parent != profile.Root && v.Self[parent] > v.Total[end] {
		end = parent
	}
	return strconv.Itoa(int(end)), nil
}

// node returns the path from the root to a node.
func (p *panes) node(args page.Args) (any, error) {
	tree := p.contexts.Shape().Tree
	n, err := args.Int("node", tree.Len())
	path := []string{"0"}
	for _, step := range tree.Path(profile.Node(n)) {
		path = append(path, strconv.Itoa(int(step)))
	}
	return path, err
}

func (f functions) chain(id string) (chain []profile.FrameID, err error) {
	for _, step := range strings.FieldsFunc(id, func(r rune) bool { return r == '.' }) {
		frame, err := page.Args{"function": step}.Int("function", len(f.Shape().Tree.Frames()))
		if err != nil {
			return nil, err
		}
		chain = append(chain, profile.FrameID(frame))
	}
	return chain, nil
}

// callers lists the callers of the chain "under", or all functions, sorted "by" self or total.
func (p *panes) callers(args page.Args) (any, error) {
	f, err := p.functions()
	if err != nil {
		return nil, err
	}
	v, err := p.view(f.Source, args)
	chain, chainErr := f.chain(args["under"])
	if err := cmp.Or(err, chainErr); err != nil {
		return nil, err
	}
	self, total := f.calls.Callers(v, chain)
	root, prefix := v.Tree.FrameID(profile.Root), args["under"]+"."
	if len(chain) == 0 {
		prefix = ""
		if v.Self[profile.Root] != 0 { // the cost of no function
			self[root], total[root] = v.Self[profile.Root], v.Total[profile.Root]
		}
	}
	var ids []profile.FrameID
	for id := range profile.FrameID(len(self)) {
		if self[id] != 0 || total[id] != 0 {
			ids = append(ids, id)
		}
	}
	first, second, frames := self, total, v.Tree.Frames()
	if args["by"] == "total" {
		first, second = total, self
	}
	slices.SortFunc(ids, func(a, b profile.FrameID) int {
		return cmp.Or(cmp.Compare(math.Abs(first[b]), math.Abs(first[a])), cmp.Compare(math.Abs(second[b]), math.Abs(second[a])),
			cmp.Compare(frames[a].Name, frames[b].Name))
	})
	return pageOf(ids, args, func(id profile.FrameID) row {
		return newRow(prefix+strconv.Itoa(int(id)), &frames[id], self[id], total[id], v.Total[profile.Root])
	})
}

// chosen returns the contexts of the "node" or "function" that args name, and the profile that they are of.
func (p *panes) chosen(args page.Args, inclusive bool) (profile.Source, []profile.Node, error) {
	if args["function"] == "" {
		n, err := args.Int("node", p.contexts.Shape().Tree.Len())
		return p.contexts, []profile.Node{profile.Node(n)}, err
	}
	f, err := p.functions()
	if err != nil {
		return nil, nil, err
	}
	chain, err := f.chain(args["function"])
	if len(chain) == 0 || chain[0] == f.Shape().Tree.FrameID(profile.Root) {
		return f.Source, []profile.Node{profile.Root}, err
	}
	return f.Source, f.calls.Contexts(chain, inclusive), nil
}
