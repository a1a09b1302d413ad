package sde

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/sdekit/sdekit/internal/registry"
)

// Struct declares an event for each exported number in the struct, or pointer to
// one, that stats returns. The field F of "pool" is the event pool.F, and one in
// a nested struct is pool.Inner.F. Fields are Instant unless named in [Totals].
//
// One reading calls stats once, as it would the callback of a [Func].
func Struct[T any](lib *Library, name string, stats func() T, options ...Option) {
	if lib.absent() {
		return
	}
	t := reflect.TypeFor[T]()
	indirect := t.Kind() == reflect.Pointer
	if indirect {
		t = t.Elem()
	}
	fields := numberFields(t, "", 0)
	s := collectOptions("struct", labelOption|helpOption|combineOption|totalsOption, options)
	if stats == nil {
		s.fail(errNilCallback)
	}
	lib.declareStruct(name, t, fields, s, func() (uint64, []uint64) {
		value := stats()
		base := unsafe.Pointer(&value)
		if indirect {
			if base = *(*unsafe.Pointer)(base); base == nil {
				panic("it returned nil")
			}
		}
		numbers := make([]uint64, len(fields))
		for i, f := range fields {
			numbers[i] = f.scalar.Load(unsafe.Add(base, f.offset))
		}
		return numbers[0], numbers[1:]
	})
}

type numberField struct {
	path   string
	offset uintptr
	scalar registry.Scalar
}

func (f numberField) isIn(path string) bool {
	return f.path == path || strings.HasPrefix(f.path, path+".")
}

func numberFields(t reflect.Type, prefix string, offset uintptr) (fields []numberField) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for f := range t.Fields() {
		scalar, isNumber := registry.ScalarOf(f.Type)
		switch {
		case isNumber && f.IsExported():
			fields = append(fields, numberField{prefix + f.Name, offset + f.Offset, scalar})
		case f.Anonymous:
			// As in Go, an embedded struct's fields are promoted unless their name is taken.
			for _, inner := range numberFields(f.Type, "", offset+f.Offset) {
				name, _, _ := strings.Cut(inner.path, ".")
				if promoted, ok := t.FieldByName(name); !ok || promoted.Index[0] != f.Index[0] || name == f.Name {
					inner.path = f.Name + "." + inner.path
				}
				inner.path = prefix + inner.path
				fields = append(fields, inner)
			}
		case f.IsExported():
			fields = append(fields, numberFields(f.Type, prefix+f.Name+".", offset+f.Offset)...)
		}
	}
	return fields
}

func (lib *Library) declareStruct(name string, t reflect.Type, fields []numberField, s settings, sample registry.Sample) {
	if len(fields) == 0 {
		s.fail(fmt.Errorf("%v has no exported number field", t))
	}
	for _, total := range s.totals {
		if !slices.ContainsFunc(fields, func(f numberField) bool { return f.isIn(total) }) {
			s.fail(fmt.Errorf("%v has no number field %q for Totals", t, total))
		}
	}
	if !lib.events.Check(name, s.Err) {
		return
	}
	callback := registry.NewCallback(sample)
	sources := make([]*registry.Source, len(fields))
	for i, f := range fields {
		sources[i] = callback.AddField(f.scalar, slices.ContainsFunc(s.totals, f.isIn))
	}
	for i, f := range fields {
		d := s.Declaration
		d.Name, d.Form = name+"."+f.path, registry.FormPull
		if d.Cumulative = slices.ContainsFunc(s.totals, f.isIn); d.Cumulative {
			d.Combine = 0
		}
		if d.Help == "" {
			d.Help = fmt.Sprintf("Field %s of %v.", f.path, t)
		}
		f.scalar.Describe(&d.Spec)
		lib.events.Declare(d, sources[i])
	}
}
