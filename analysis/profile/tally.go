package profile

import (
	"cmp"
	"math"
	"slices"
)

// places are what an imbalance compares: the chosen locations, or their ranks.
type places struct {
	names []Location
	of    []int32 // by location
}

func newPlaces(all []Location, chosen []int32, perRank bool) *places {
	count := len(chosen)
	if chosen == nil {
		count = len(all)
	}
	p := &places{make([]Location, 0, count), make([]int32, len(all))}
	ranks := map[Location]int32{}
	for i := range int32(count) {
		if chosen != nil {
			i = chosen[i]
		}
		name, place := all[i], int32(len(p.names))
		if perRank {
			name = Nowhere
			name.Host, name.Rank = all[i].Host, all[i].Rank
			if name.Rank == None { // only names tell such processes apart
				name.Name = all[i].Name
			}
			if earlier, known := ranks[name]; known {
				p.of[i] = earlier
				continue
			}
			ranks[name] = place
		}
		p.of[i], p.names = place, append(p.names, name)
	}
	return p
}

// A tally adds up one row's values by place. It is a list for as long as they are few.
type tally struct {
	few []placed
	all []float64
}

type placed struct {
	place int32
	value float64
}

func (t *tally) add(p *places, locations []int32, values []float64) {
	if t.all == nil && len(t.few)+len(values) < len(p.names)/8 {
		for i, l := range locations {
			t.few = append(t.few, placed{p.of[l], values[i]})
		}
		return
	}
	all := t.dense(p)
	for i, l := range locations {
		all[p.of[l]] += values[i]
	}
}

func (t *tally) dense(p *places) []float64 {
	if t.all == nil {
		t.all = make([]float64, len(p.names))
		for _, x := range t.few {
			t.all[x.place] += x.value
		}
		t.few = nil
	}
	return t.all
}

// settle returns a row's values that are not zero, with their places, and the
// number that are. Places where a formula has no value are in neither.
func (p *places) settle(m Measure, terms []tally) (at []int32, values []float64, zeros int) {
	if few := terms[0].few; !m.Derived() && terms[0].all == nil {
		slices.SortStableFunc(few, func(a, b placed) int { return cmp.Compare(a.place, b.place) })
		sum := 0.0
		for i, x := range few {
			if sum += x.value; sum != 0 && (i+1 == len(few) || few[i+1].place != x.place) {
				at, values, sum = append(at, x.place), append(values, sum), 0
			}
		}
		return at, values, len(p.names) - len(values)
	}
	dense := make([][]float64, len(terms))
	for i := range terms {
		dense[i] = terms[i].dense(p)
	}
	all := m.combine(dense)
	at, values = make([]int32, 0, len(all)), all[:0]
	for place, x := range all {
		if x == 0 {
			zeros++
		} else if !math.IsNaN(x) {
			at, values = append(at, int32(place)), append(values, x)
		}
	}
	return at, values, zeros
}
