package labelmap

import (
	"fmt"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

func TestMapAgreesWithGosOwn(t *testing.T) {
	value := rapid.StringOfN(rapid.RuneFrom([]rune("a\x00b")), 0, 20, -1)
	rapid.Check(t, func(t *rapid.T) {
		var m Map
		want := map[string]unsafe.Pointer{}
		for _, values := range rapid.SliceOf(rapid.SliceOfN(value, 0, 5)).Draw(t, "lookups") {
			key := fmt.Sprintf("%q", values)
			if got := m.Find(values); got != want[key] {
				t.Fatalf("%s: got %v, want %v", key, got, want[key])
			}
			if want[key] == nil {
				want[key] = unsafe.Pointer(new(int))
				m.Insert(Clone(values), want[key])
			}
		}
	})
}

func TestEveryByteAndLengthCounts(t *testing.T) {
	var m Map
	var all [][]string
	for length := range 40 {
		for changed := -1; changed < length; changed++ {
			text := make([]byte, length)
			if changed >= 0 {
				text[changed] = 0x80
			}
			all = append(all, []string{string(text), "x"}, []string{"x", string(text), "", "", ""})
		}
	}
	for i := range all {
		if m.Find(all[i]) != nil {
			t.Fatalf("%q is taken for other values", all[i])
		}
		m.Insert(all[i], unsafe.Pointer(&all[i]))
	}
	for i := range all {
		if m.Find(Clone(all[i])) != unsafe.Pointer(&all[i]) {
			t.Fatalf("%q is not found", all[i])
		}
	}
}
