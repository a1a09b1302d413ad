package load

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/store"
)

// Merge is [store.Merge] for inputs of any kind; it sets the option Open. A folder of no
// known kind stands for everything in it that is not hidden. Locations that have neither
// host nor rank are named after their file, even a lone one, since other parts may join it.
func Merge(ctx context.Context, dir string, paths []string, options store.MergeOptions) (store.MergeReport, error) {
	var inputs []string
	for _, path := range paths {
		found, err := everything(path, dir)
		if err != nil {
			return store.MergeReport{}, err
		}
		inputs = append(inputs, found...)
	}
	options.Open = func(path string) (profile.Source, error) {
		if store.Is(path) {
			return store.Open(path)
		}
		return Input{Path: filepath.Clean(path), apart: true}.Open()
	}
	return store.Merge(ctx, dir, inputs, options)
}

// everything is expand, but it also looks into folders of no known kind.
func everything(path, except string) ([]string, error) {
	found, err := expand(path, recorded)
	if err == nil {
		return found, nil
	}
	entries, _ := os.ReadDir(path) // if that fails, expand has said why
	for _, e := range entries {
		inner := filepath.Join(path, e.Name())
		switch {
		case strings.HasPrefix(e.Name(), "."):
		case !e.IsDir(): // links to folders are not searched, lest they lead in a circle
			found = append(found, inner)
		case !sameFile(inner, except):
			more, err := everything(inner, except)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	return found, nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // what is missing equals nothing
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
