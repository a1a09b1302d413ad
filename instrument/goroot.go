package instrument

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sdekit/sdekit"
	"github.com/sdekit/sdekit/instrument/internal/hooks"
)

// The measuring packages join a build as part of the standard library, under
// stdPrefix. So no go.mod, go.work or vendor folder has a say in them, nor they in those.
const (
	modulePrefix = "github.com/sdekit/sdekit/"
	stdPrefix    = "sdekit/"
	stdStarter   = stdPrefix + "start"
)

// borrowed are their dependencies, of which every Go release has a copy in cmd/vendor.
var borrowed = []string{"golang.org/x/sys/unix", "github.com/google/pprof/profile"}

// extendedGoroot returns a GOROOT, kept in the user's cache, that has our packages
// and links to everything in goroot. An overlay could not add them, because the
// assembler needs real folders; nor could it reach a goroot in the module cache.
func extendedGoroot(goroot, release string) (string, error) {
	files, err := stdSources()
	if err != nil {
		return "", err
	}
	key := fmt.Appendf(nil, "%q %q", goroot, release)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		key = fmt.Appendf(key, " %q %x", name, sha256.Sum256(files[name]))
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(key)
	root := filepath.Join(cache, "sdekit", fmt.Sprintf("goroot-%x", sum[:8]))
	if exists(root) {
		return root, nil
	}
	if err := os.MkdirAll(filepath.Dir(root), 0o777); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(root), ".draft-")
	if err != nil {
		return "", err
	}
	if err = fillGoroot(draft, goroot, files); err == nil {
		if err = os.Rename(draft, root); exists(root) {
			err = nil // another process may have been first
		}
	}
	return root, errors.Join(err, os.RemoveAll(draft))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// stdSources returns our packages' files, by their paths under GOROOT/src.
func stdSources() (map[string][]byte, error) {
	renames := []string{`"` + modulePrefix, `"` + stdPrefix}
	for _, dependency := range borrowed {
		renames = append(renames, `"`+dependency+`"`, `"`+borrowedPath(dependency)+`"`)
	}
	renamer := strings.NewReplacer(renames...)
	files := map[string][]byte{stdStarter + "/start.go": hooks.Starter(stdPrefix + "agent")}
	return files, fs.WalkDir(sdekit.Sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := sdekit.Sources.ReadFile(name)
		files[stdPrefix+name] = []byte(renamer.Replace(string(source)))
		return err
	})
}

func borrowedPath(dependency string) string { return stdPrefix + "internal/" + path.Base(dependency) }

func fillGoroot(root, goroot string, files map[string][]byte) error {
	for name, source := range files {
		name = filepath.Join(root, "src", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, source, 0o666)); err != nil {
			return err
		}
	}
	for _, dependency := range borrowed {
		original := filepath.Join(goroot, "src", "cmd", "vendor", dependency)
		if !exists(original) {
			return fmt.Errorf("this installation of Go lacks %s, which measuring needs", original)
		}
		if err := os.Symlink(original, filepath.Join(root, "src", borrowedPath(dependency))); err != nil {
			return err
		}
	}
	for _, dir := range []string{".", "src"} {
		entries, err := os.ReadDir(filepath.Join(goroot, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := filepath.Join(dir, entry.Name()); name != "src" {
				if err := os.Symlink(filepath.Join(goroot, name), filepath.Join(root, name)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
