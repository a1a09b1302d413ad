package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/sdekit/sdekit/analysis/profile"
)

// Sum implements [profile.Source]. Over all locations it reads each part's sums, and no values.
func (s *Store) Sum(metric int, locations []int32) ([]float64, error) {
	sums := make([]float64, len(s.ids))
	if locations != nil {
		return sums, s.Scan(profile.Selection{Metric: metric, Locations: locations}, func(b *profile.Block) error {
			for _, x := range b.Self {
				sums[b.Node] += x
			}
			return nil
		})
	}
	for _, p := range s.parts {
		group := slices.Index(p.metrics, metric)
		if group < 0 {
			continue
		}
		err := p.read(sumsFile, func(t table) error {
			ids, idErr := column(t, group, "context", nil, parquet.Value.Int64)
			values, err := column(t, group, "self", nil, parquet.Value.Double)
			if err = cmp.Or(idErr, err); err != nil {
				return err
			}
			for i, id := range ids {
				node, known := s.nodes[id]
				if !known {
					return errUnknownID
				}
				sums[node] += values[i]
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

var errUnknownID = errors.New("it is damaged: it refers to an unknown context or location")

// Scan implements [profile.Source]. It reads the row groups that have a selected
// location, and of those the pages that may have a selected context.
func (s *Store) Scan(selection profile.Selection, visit func(*profile.Block) error) error {
	sc := scan{store: s, visit: visit, allContexts: selection.Nodes == nil}
	for _, n := range selection.Nodes {
		sc.contexts = append(sc.contexts, s.ids[n])
	}
	slices.Sort(sc.contexts)
	if selection.Locations != nil {
		sc.wanted = make([]bool, len(s.shape.Locations))
		for _, l := range selection.Locations {
			sc.wanted[l] = true
		}
	}
	for _, p := range s.parts {
		if metric := slices.Index(p.metrics, selection.Metric); metric >= 0 {
			if err := sc.part(p, metric); err != nil {
				return cmp.Or(sc.stopped, err)
			}
		}
	}
	return nil
}

type scan struct {
	store       *Store
	visit       func(*profile.Block) error
	stopped     error // from visit
	allContexts bool
	contexts    []int64 // in rising order
	wanted      []bool  // by location; nil for all
	dictionary  []int32 // of the row group's locations; -1 if not wanted
	block       profile.Block
}

func (sc *scan) part(p *part, metric int) error {
	var groups []int
	for i, g := range p.Groups {
		if g.First < 0 || g.First > g.Last || g.Last >= len(p.locations) || g.Metric < 0 || g.Metric >= len(p.metrics) {
			return fmt.Errorf("%s: %s/%s is damaged: row group %d is out of range", sc.store.dir, p.name, manifestFile, i)
		}
		if g.Metric == metric && slices.ContainsFunc(p.locations[g.First:g.Last+1], sc.wantsLocation) {
			groups = append(groups, i)
		}
	}
	if groups == nil {
		return nil
	}
	return p.read(valuesFile, func(t table) (err error) {
		for i := 0; i < len(groups) && err == nil; i++ {
			err = sc.group(t, groups[i])
		}
		return err
	})
}

func (sc *scan) wantsLocation(l int32) bool { return sc.wanted == nil || sc.wanted[l] }

func (sc *scan) wantsContextIn(least, most int64) bool {
	i, _ := slices.BinarySearch(sc.contexts, least)
	return sc.allContexts || i < len(sc.contexts) && sc.contexts[i] <= most
}

func (sc *scan) group(t table, group int) error {
	var bounds parquet.ColumnIndex
	var offsets parquet.OffsetIndex
	var columns [4]parquet.Pages
	for i, name := range [...]string{"context", "location", "self", "total"} {
		chunk, err := t.chunk(group, name)
		if err != nil {
			return err
		}
		if offsets, err = chunk.OffsetIndex(); err == nil && i == 0 { // without its offsets, a column seeks by reading
			bounds, err = chunk.ColumnIndex()
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		columns[i] = chunk.Pages()
		defer columns[i].Close()
	}
	if bounds.NumPages() != offsets.NumPages() {
		return errors.New("it is damaged: its columns have different pages")
	}
	sc.dictionary = sc.dictionary[:0]
	for i := range bounds.NumPages() {
		if sc.wantsContextIn(bounds.MinValue(i).Int64(), bounds.MaxValue(i).Int64()) {
			if err := sc.page(columns, offsets.FirstRowIndex(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// page visits the selected rows of the pages that begin at a row.
func (sc *scan) page(columns [4]parquet.Pages, row int64) error {
	var pages [4]parquet.Page
	for i, c := range columns {
		err := c.SeekToRow(row)
		if err == nil {
			pages[i], err = c.ReadPage()
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		defer parquet.Release(pages[i])
	}
	if len(sc.dictionary) == 0 {
		if err := sc.translate(pages[1].Dictionary()); err != nil {
			return err
		}
	}
	c, l, s, t := pages[0].Data(), pages[1].Data(), pages[2].Data(), pages[3].Data()
	contexts, locations, self, total := c.Int64(), l.Int32(), s.Double(), t.Double()
	for from, to := 0, 0; from < len(contexts); from = to {
		id := contexts[from]
		for to < len(contexts) && contexts[to] == id {
			to++
		}
		if sc.wantsContextIn(id, id) {
			if err := sc.run(id, locations[from:to], self[from:to], total[from:to]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (sc *scan) translate(dictionary parquet.Dictionary) error {
	ids := dictionary.Page().Data()
	for _, id := range ids.Int64() {
		l, known := sc.store.locations[id]
		if !known {
			return errUnknownID
		} else if !sc.wantsLocation(l) {
			l = -1
		}
		sc.dictionary = append(sc.dictionary, l)
	}
	return nil
}

// run visits the wanted values of one context.
func (sc *scan) run(context int64, codes []int32, self, total []float64) error {
	node, known := sc.store.nodes[context]
	if !known {
		return errUnknownID
	}
	b := &sc.block
	*b = profile.Block{Node: node, Locations: b.Locations[:0], Self: b.Self[:0], Total: b.Total[:0]}
	for i, code := range codes {
		if l := sc.dictionary[code]; l >= 0 {
			b.Locations, b.Self, b.Total = append(b.Locations, l), append(b.Self, self[i]), append(b.Total, total[i])
		}
	}
	if len(b.Locations) == 0 {
		return nil
	}
	defer func() {
		if r := recover(); r != nil {
			panic(callersPanic{r})
		}
	}()
	sc.stopped = sc.visit(b)
	return sc.stopped
}
