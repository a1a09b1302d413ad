package screen

import (
	"bufio"
	"slices"
	"strings"
	"testing"
)

func keysOf(typed string) (keys []Key) {
	for in := bufio.NewReader(strings.NewReader(typed)); ; {
		key, err := readKey(in)
		if err != nil {
			return keys
		}
		keys = append(keys, key)
	}
}

func TestKeys(t *testing.T) {
	got := keysOf("é\x1b[A\x1bOB\x1b[6~\x1b[1;5Cq\b\x1bx\x1b")
	if want := []Key{'é', Up, Down, PageDown, unknown, 'q', Backspace, Escape, 'x', Escape}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("a\x1b[5~\x1b[")
	f.Fuzz(func(t *testing.T, typed string) {
		if keys := keysOf(typed); len(keys) > len(typed) || len(keys) == 0 && typed != "" {
			t.Errorf("%q gives %v", typed, keys)
		}
	})
}
