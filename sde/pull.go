package sde

import (
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/sdekit/sdekit/internal/registry"
)

// Number is any integer or float type. A [time.Duration] is read as seconds.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}

// Variable is what [Var] can point to.
type Variable interface {
	Number | atomic.Int32 | atomic.Int64 | atomic.Uint32 | atomic.Uint64 | atomic.Uintptr
}

// Var declares a variable of the library as an event. The library goes on
// updating it as before, at no cost; readers load it when they want to, unseen
// by the race detector. It is kept alive until [Library.Close].
//
// Declaring the same pointer again under one name changes nothing.
func Var[T Variable](lib *Library, name string, variable *T, kind Kind, options ...Option) {
	if lib.absent() {
		return
	}
	scalar, _ := registry.ScalarOf(reflect.TypeFor[T]())
	s := eventSettings(name, registry.FormPull, combineOption|writableOption, options)
	s.describePull(scalar, kind)
	if variable == nil {
		s.fail(errors.New("its pointer is nil"))
	}
	source, err := registry.NewVariable(unsafe.Pointer(variable), scalar, s.Cumulative, s.given&writableOption != 0)
	s.fail(err)
	lib.events.Declare(s.Declaration, source)
}

// Func declares an event whose value comes from a callback. Readers may call it
// on any goroutine, several at once, with no lock of sdekit's held. If it
// panics, that reading of this event is invalid.
func Func[T Number](lib *Library, name string, callback func() T, kind Kind, options ...Option) {
	if lib.absent() {
		return
	}
	scalar, _ := registry.ScalarOf(reflect.TypeFor[T]())
	s := eventSettings(name, registry.FormPull, combineOption, options)
	s.describePull(scalar, kind)
	if callback == nil {
		s.fail(errNilCallback)
	}
	c := registry.NewCallback(func() (uint64, []uint64) {
		value := callback()
		return scalar.Load(unsafe.Pointer(&value)), nil
	})
	lib.events.Declare(s.Declaration, c.AddField(scalar, s.Cumulative))
}

var errNilCallback = errors.New("its callback is nil")

func (s *settings) describePull(scalar registry.Scalar, kind Kind) {
	if kind != Cumulative && kind != Instant {
		s.fail(errors.New("its kind is neither Cumulative nor Instant"))
	}
	if s.Cumulative = kind == Cumulative; s.Cumulative {
		if s.Combine != 0 && s.Combine != registry.Sum {
			s.fail(errors.New("the sources of a Cumulative event are always added"))
		}
		s.Combine = 0
	}
	s.describeNumber(scalar)
}

func (s *settings) describeNumber(scalar registry.Scalar) {
	given := s.Unit
	if scalar.Describe(&s.Spec); given != "" && given != s.Unit {
		s.fail(fmt.Errorf("a time.Duration is read in seconds, not %q", given))
	}
}
