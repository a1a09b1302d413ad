package registry

import (
	"math"
	"reflect"
	"time"
	"unsafe"
)

// A Number is an integer plus a float, so that sums of integers stay exact.
type Number struct {
	Int   int64
	Float float64
	// What rounding took from Float. It makes a sum independent of its order,
	// so that a total does not dip when one of its sources retires.
	residue float64
}

// IsInt reports whether Int is all there is to n.
func (n Number) IsInt() bool { return n.Float == 0 }

// Float64 returns the nearest float.
func (n Number) Float64() float64 { return float64(n.Int) + n.Float }

// Plus returns n + m.
func (n Number) Plus(m Number) Number {
	sum := n.Int + m.Int
	if (sum^n.Int)&(sum^m.Int) < 0 {
		n = n.plusFloat(Number{Float: math.Copysign(1<<64, float64(m.Int))}) // what wrapping took
	}
	if n.Int = sum; m.Float == 0 {
		return n
	}
	return n.plusFloat(m)
}

func unsignedNumber(bits uint64) Number {
	if bits > math.MaxInt64 {
		return Number{Int: int64(bits), Float: 1 << 64}
	}
	return Number{Int: int64(bits)}
}

func (n Number) plusFloat(m Number) Number {
	if n.Float == 0 {
		return Number{n.Int, m.Float, m.residue}
	}
	sum := n.Float + m.Float
	if math.IsInf(sum, 0) {
		return Number{Int: n.Int, Float: sum}
	}
	part := sum - n.Float
	lost := (n.Float - (sum - part)) + (m.Float - part) + (n.residue + m.residue)
	n.Float = sum + lost
	n.residue = lost - (n.Float - sum)
	return n
}

func (n Number) minus(m Number) Number {
	if m.Int == math.MinInt64 { // it has no opposite
		n = n.plusFloat(Number{Float: 1 << 64})
	}
	return n.Plus(Number{-m.Int, -m.Float, -m.residue})
}

func (n Number) less(m Number) bool {
	if n.IsInt() && m.IsInt() {
		return n.Int < m.Int
	}
	return n.minus(m).Float64() < 0
}

// An Op combines numbers.
type Op uint8

const (
	Sum Op = iota + 1
	Min
	Max
)

func (op Op) apply(a, b Number) Number {
	switch {
	case op == Sum:
		return a.Plus(b)
	case op == Min && b.less(a), op == Max && a.less(b):
		return b
	default:
		return a
	}
}

// A Scalar is the layout in memory of one of Go's number types.
type Scalar struct {
	size     uint8
	class    scalarClass
	duration bool // of nanoseconds, to be read as seconds
	atomic   bool // a sync/atomic integer
}

type scalarClass uint8

const (
	signed scalarClass = iota
	unsigned
	floating
)

// ScalarOf describes t, if it is an integer, a float or a sync/atomic integer.
func ScalarOf(t reflect.Type) (s Scalar, ok bool) {
	if t.Kind() == reflect.Struct && t.PkgPath() == "sync/atomic" {
		load, ok := reflect.PointerTo(t).MethodByName("Load")
		if !ok || load.Type.Out(0).Size() != t.Size() {
			return s, false
		}
		s, ok = ScalarOf(load.Type.Out(0))
		s.atomic = true
		return s, ok
	}
	kind := t.Kind()
	s = Scalar{size: uint8(t.Size()), duration: t == reflect.TypeFor[time.Duration]()}
	if kind >= reflect.Float32 {
		s.class = floating
	} else if kind >= reflect.Uint {
		s.class = unsigned
	}
	return s, reflect.Int <= kind && kind <= reflect.Float64
}

// Load returns the number at p, widened to 64 bits. The owner of a variable
// updates it with no synchronisation, so the race detector must not see this.
//
//go:norace
func (s Scalar) Load(p unsafe.Pointer) uint64 {
	switch {
	case s.size == 8:
		bits := *(*uint64)(p)
		for unsafe.Sizeof(p) < 8 && bits != reload(p) { // two halves were loaded apart
			bits = reload(p)
		}
		return bits
	case s.class == floating:
		return math.Float64bits(float64(*(*float32)(p)))
	case s.size == 4 && s.class == unsigned:
		return uint64(*(*uint32)(p))
	case s.size == 4:
		return uint64(*(*int32)(p))
	case s.size == 2 && s.class == unsigned:
		return uint64(*(*uint16)(p))
	case s.size == 2:
		return uint64(*(*int16)(p))
	case s.class == unsigned:
		return uint64(*(*uint8)(p))
	default:
		return uint64(*(*int8)(p))
	}
}

//go:norace
//go:noinline
func reload(p unsafe.Pointer) uint64 { return *(*uint64)(p) }

// Number decodes what Load returned.
func (s Scalar) Number(bits uint64) Number {
	switch s.class {
	case floating:
		return Number{Float: math.Float64frombits(bits)}
	case unsigned:
		return unsignedNumber(bits)
	default:
		return Number{Int: int64(bits)}
	}
}

// Describe fills in what s says of an event.
func (s Scalar) Describe(spec *Spec) {
	spec.duration = s.duration
	if s.duration {
		spec.Unit = "s"
	}
}
