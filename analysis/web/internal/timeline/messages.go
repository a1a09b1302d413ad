package timeline

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

const (
	tileArrows = 400
	matrixSide = 32
)

type half struct {
	at       time.Duration
	size     int64
	location int32
}

// A message may be received before it is sent, as clocks differ.
type message struct {
	sent, received   time.Duration
	reach            time.Duration // the last time of this message and all before it
	size             int64
	sender, receiver int32
}

func (m *message) first() time.Duration { return min(m.sent, m.received) }
func (m *message) last() time.Duration  { return max(m.sent, m.received) }

func (x *indexer) pair(e *trace.Event) {
	receive := half{e.Time, e.Size, e.Location}
	if send, matched := x.halves.Match(e, receive); matched {
		if e.Kind == trace.Send {
			send, receive = receive, send
		}
		x.messages = append(x.messages, message{sent: send.at, received: receive.at, size: send.size, sender: send.location, receiver: receive.location})
	}
}

func (x *index) sortMessages() {
	slices.SortFunc(x.messages, func(a, b message) int { return cmp.Compare(a.first(), b.first()) })
	reach := x.Start
	for i := range x.messages {
		reach = max(reach, x.messages[i].last())
		x.messages[i].reach = reach
	}
}

// near returns the indexes between which are all messages under way between two times.
func (x *index) near(from, to time.Duration) (first, limit int) {
	return sort.Search(len(x.messages), func(i int) bool { return x.messages[i].reach >= from }),
		sort.Search(len(x.messages), func(i int) bool { return x.messages[i].first() >= to })
}

// An arrow is a message's key, its times and rows of sending and receiving, and its bytes.
// Thinning keeps the keys that a stride divides, so all tiles keep the same messages.
type arrow [6]int64

func (x *index) arrows(s span, page int) (arrows []arrow, stride uint32) {
	arrows, stride = []arrow{}, 1
	for i, limit := x.near(s.from, s.to()); i < limit; i++ {
		key := bits.Reverse32(uint32(i) * 0x9e3779b1) // spread evenly, and in step with no pattern of ranks
		if key&(stride-1) != 0 {
			continue
		}
		m := &x.messages[i]
		from, to := x.lives[m.sender].row, x.lives[m.receiver].row
		if m.last() < s.from || int(from)/tileRows != page && int(to)/tileRows != page {
			continue
		}
		arrows = append(arrows, arrow{int64(key), int64(m.sent), int64(from), int64(m.received), int64(to), m.size})
		for len(arrows) > tileArrows {
			stride *= 2
			arrows = slices.DeleteFunc(arrows, func(a arrow) bool { return uint32(a[0])%stride != 0 })
		}
	}
	return arrows, stride
}

// A matrix counts messages between processes, or between the rows of the only one.
type matrix struct {
	Parties  []string   `json:"parties"`
	Cells    [][4]int64 `json:"cells"` // sender, receiver, messages, bytes
	Messages int64      `json:"messages"`
	Bytes    int64      `json:"bytes"`
}

// parties returns the names of a matrix's rows, and which of them each row of the timeline is in.
func (x *index) parties() (names []string, ofRow []int) {
	var firsts []row
	process := func(r row) int { return x.Locations[r[0]].Process }
	name := func(r row) string { return x.processName(process(r)) }
	if len(x.Processes) == 1 {
		name = x.rowName
	}
	for i, r := range x.rows {
		if i == 0 || len(x.Processes) == 1 || process(r) != process(x.rows[i-1]) {
			firsts = append(firsts, r)
		}
		ofRow = append(ofRow, len(firsts)-1)
	}
	each := max(1, (len(firsts)+matrixSide-1)/matrixSide)
	for i := range ofRow {
		ofRow[i] /= each
	}
	for bin := range slices.Chunk(firsts, each) {
		text := name(bin[0])
		if len(bin) > 1 {
			text += " to " + name(bin[len(bin)-1])
		}
		names = append(names, text)
	}
	return names, ofRow
}

// matrix counts the messages sent from one time up to another, which is included if it ends the run.
func (x *index) matrix(from, to time.Duration) (counted matrix) {
	if len(x.messages) == 0 || len(x.rows) == 0 {
		return counted
	}
	if to >= x.End {
		to++
	}
	var cells [matrixSide][matrixSide][2]int64
	names, party := x.parties()
	for i, limit := x.near(from, to); i < limit; i++ {
		if m := &x.messages[i]; m.sent >= from && m.sent < to {
			cell := &cells[party[x.lives[m.sender].row]][party[x.lives[m.receiver].row]]
			cell[0], cell[1] = cell[0]+1, cell[1]+m.size
		}
	}
	counted = matrix{Parties: names, Cells: [][4]int64{}}
	for sender := range names {
		for receiver := range names {
			if cell := cells[sender][receiver]; cell[0] > 0 {
				counted.Cells = append(counted.Cells, [4]int64{int64(sender), int64(receiver), cell[0], cell[1]})
				counted.Messages, counted.Bytes = counted.Messages+cell[0], counted.Bytes+cell[1]
			}
		}
	}
	return counted
}
