package tracefile

// A Head begins a record. Its two low bits are the form, and the others an operand.
type Head uint64

const (
	formLeave  = iota // the operand is the time since the last record
	formEnter         // the operand is the region
	formSwitch        // the operand is the goroutine's depth
	formOther         // the operand is a kind, and a count of fields

	formBits  = 2
	formMask  = 1<<formBits - 1
	countBits = 3
)

// MaxFields is the most fields that a record has after its time.
const MaxFields = 1<<countBits - 1

// A Kind says what a record means. The comments list its fields.
type Kind uint32

const (
	Send         Kind = iota + 1 // flow, id, bytes
	LeaveWith                    // the id of the message received
	EnterBarrier                 // region, round, parties
	LeaveLate                    // none: the region had been ended on another goroutine
	Gap                          // events lost, ticks since the first of them
	Value                        // metric, flags, value
	Sample                       // metric, stack, weight, goroutine, thread

	// These have forms of their own, and numbers that no record can carry.
	Enter Kind = maxKind + 1 // region
	Leave Kind = maxKind + 2

	maxKind = 1<<16 - 1
)

var fieldCounts = [...]int{Send: 3, LeaveWith: 1, EnterBarrier: 3, Gap: 2, Value: 3, Sample: 5}

// Flags of a [Value] record.
const (
	ValueIsFloat = 1 << iota
	ValueInvalid
	ValueInexact
)

// LeaveHead is the head of a plain leave.
const LeaveHead Head = formLeave

// EnterHead returns the head of a plain enter.
func EnterHead(region uint32) Head { return Head(region)<<formBits | formEnter }

// SwitchHead returns the head of a switch to a goroutine that has so many regions open.
func SwitchHead(depth int) Head { return Head(depth)<<formBits | formSwitch }

// Head returns the head of a record of a kind that has no form of its own.
func (k Kind) Head() Head {
	return (Head(k)<<countBits|Head(fieldCounts[k]))<<formBits | formOther
}

// Region undoes [EnterHead].
func (h Head) Region() uint64 { return uint64(h >> formBits) }

func (h Head) kind() Kind { return Kind(h >> (formBits + countBits)) }

func (h Head) fields() int { return int(h >> formBits & MaxFields) }

// Nesting returns how the record changes its goroutine's depth.
func (h Head) Nesting() int {
	switch h & formMask {
	case formLeave:
		return Leave.Nesting()
	case formEnter:
		return Enter.Nesting()
	case formOther:
		return h.kind().Nesting()
	}
	return 0
}

// Nesting returns how a record of this kind changes its goroutine's depth.
func (k Kind) Nesting() int {
	switch k {
	case Enter, EnterBarrier:
		return 1
	case Leave, LeaveWith, LeaveLate:
		return -1
	}
	return 0
}

// A Record is one decoded event.
type Record struct {
	Time      int64
	Goroutine uint64 // 0 for the process as a whole
	Depth     int    // of the goroutine, before this record
	Kind      Kind
	Fields    [MaxFields]uint64
}

// A Decoder steps through the body of an events chunk.
type Decoder struct {
	Record
	body      scanner
	end       int64
	nextDepth int
}

// Reset readies d for a chunk.
func (d *Decoder) Reset(h *Header, body []byte) {
	*d = Decoder{Record: Record{Time: h.Start}, body: scanner{data: body}, end: h.End}
}

// Err says whether Next stopped at something that is not a record.
func (d *Decoder) Err() error { return d.body.err() }

// Next decodes the next record that has a time, and reports whether there was one.
func (d *Decoder) Next() bool {
	// Most records are a plain enter or leave of two bytes at most. Which of them
	// comes next is hard to predict, so this does not branch on it.
	if rest := d.body.data[d.body.at:]; len(rest) >= 2 && rest[0]&formSwitch == 0 {
		first, second := int64(rest[0]), int64(rest[1])
		enter, long := first&formEnter, first>>7
		two := enter | long
		elapsed := second&-enter | (first&0x7f|second<<7&-long)>>formBits&(enter-1)
		depth := d.nextDepth + int(2*enter-1)
		if enter&long|two&(second>>7) == 0 && elapsed <= d.end-d.Time && uint(depth) <= MaxDepth {
			d.body.at += 1 + int(two)
			d.Time, d.Depth, d.nextDepth = d.Time+elapsed, d.nextDepth, depth
			d.Kind, d.Fields[0] = Leave-Kind(enter), uint64(first>>formBits)
			return true
		}
	}
	return d.nextOfAnyForm()
}

func (d *Decoder) nextOfAnyForm() bool {
	for d.body.more() {
		head := Head(d.body.number())
		operand := uint64(head >> formBits)
		depth, elapsed := d.nextDepth, operand
		switch head & formMask {
		case formLeave:
			d.Kind, d.nextDepth = Leave, depth-1
		case formEnter:
			d.Kind, d.Fields[0], d.nextDepth = Enter, operand, depth+1
			elapsed = d.body.number()
		case formSwitch:
			d.nextDepth = int(min(operand, MaxDepth+2)) // out of range after any record, if it is now
			d.Goroutine += uint64(ToSigned(d.body.number()))
			continue
		default:
			elapsed = d.body.number()
			d.readFields(head)
			d.nextDepth += d.Kind.Nesting()
		}
		if d.body.failed || elapsed > uint64(d.end-d.Time) || uint(d.nextDepth) > MaxDepth {
			d.body.fail()
			return false
		}
		d.Time += int64(elapsed)
		d.Depth = depth
		return true
	}
	return false
}

func (d *Decoder) readFields(head Head) {
	d.Kind = head.kind()
	if head>>(formBits+countBits) > maxKind || d.Kind < Kind(len(fieldCounts)) && head.fields() < fieldCounts[d.Kind] {
		d.body.fail()
	}
	for i := range head.fields() {
		d.Fields[i] = d.body.number()
	}
}
