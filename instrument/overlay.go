package instrument

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
)

// An overlay is the files that the go command sees in place of those on disk, by absolute path.
type overlay struct {
	ours   map[string][]byte
	theirs map[string]string // from the user's own -overlay: the files that hold the contents
}

type overlayJSON struct{ Replace map[string]string }

// readOverlay begins with the user's overlay, if there is one.
func (b *build) readOverlay() error {
	b.overlay = overlay{map[string][]byte{}, map[string]string{}}
	name := b.flag("overlay")
	if name == "" {
		return nil
	}
	text, err := os.ReadFile(b.resolve(name))
	if err != nil {
		return err
	}
	var theirs overlayJSON
	if err := json.Unmarshal(text, &theirs); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for path, contents := range theirs.Replace {
		if contents != "" { // which would delete the file
			contents = b.resolve(contents)
		}
		b.overlay.theirs[b.resolve(path)] = contents
	}
	return nil
}

func (o overlay) readFile(path string) ([]byte, error) {
	if source, ok := o.ours[path]; ok {
		return source, nil
	}
	if contents, ok := o.theirs[path]; ok {
		path = contents
	}
	return os.ReadFile(path)
}

// sources returns a package's files, without its tests.
func (o overlay) sources(p *goPackage) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, names := range [][]string{p.GoFiles, p.CgoFiles} {
		for _, name := range names {
			path := filepath.Join(p.Dir, name)
			if files[path], err = o.readFile(path); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// write makes the file that -overlay takes, with the contents beside it. The build
// cache goes by contents, so it does not matter that their names change.
func (o overlay) write(name string) error {
	all := overlayJSON{maps.Clone(o.theirs)}
	n := 0
	for path, source := range o.ours {
		n++
		if exists(path) { // the compiler's messages would name the temporary file
			source = fmt.Appendf(nil, "//line %s:1:1\n%s", path, bytes.TrimPrefix(source, []byte("\ufeff")))
		}
		dir := filepath.Join(filepath.Dir(name), strconv.Itoa(n))
		all.Replace[path] = filepath.Join(dir, filepath.Base(path)) // cgo names its output after the file
		if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(all.Replace[path], source, 0o666)); err != nil {
			return err
		}
	}
	text, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, 0o666)
}
