package panes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

const maxSourceBytes = 1 << 20

// findSources returns where, under the root, the files are that the profile names. A name loses folders from its
// start until it fits. A bare main.go could be anyone's, so it fits only if no other start places more files.
func (p *panes) findSources() (map[string]string, error) {
	if p.run.Sources == nil {
		return nil, errors.New("no source file is shown without --sources")
	}
	found, starts, placed, most := map[string]string{}, map[string]string{}, map[string]int{}, 0
	for _, f := range p.contexts.Shape().Tree.Frames() {
		if _, seen := starts[f.File]; seen || f.File == "" {
			continue
		}
		name := path.Clean(strings.ReplaceAll(f.File, `\`, "/"))
		starts[f.File] = ""
		for rest := name; rest != ""; _, rest, _ = strings.Cut(rest, "/") {
			if info, err := fs.Stat(p.run.Sources.FS(), rest); err == nil && info.Mode().IsRegular() {
				start := strings.TrimSuffix(name, rest)
				found[f.File], starts[f.File] = rest, start
				placed[start]++
				most = max(most, placed[start])
				break
			}
		}
	}
	for file, rest := range found {
		if start := starts[file]; start != "" && !strings.Contains(rest, "/") && placed[start] < most {
			delete(found, file)
		}
	}
	return found, nil
}

type sourceText struct {
	Path    string `json:"path,omitempty"` // under the root
	Text    string `json:"text,omitempty"`
	Missing string `json:"missing,omitempty"` // why there is no text
}

// text returns a file by the name that the profile has for it.
func (p *panes) text(args page.Args) (any, error) {
	found, err := p.found()
	if err != nil {
		return nil, err
	}
	name, ok := found[args["file"]]
	if !ok {
		return sourceText{Missing: "It is not among the profile's files under --sources."}, nil
	}
	text, err := p.read(name)
	if err != nil {
		return sourceText{Missing: fmt.Sprintf("It cannot be shown: %v.", err)}, nil
	}
	return sourceText{Path: name, Text: text}, nil
}

func (p *panes) read(name string) (string, error) {
	file, err := p.run.Sources.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSourceBytes+1))
	switch {
	case len(text) > maxSourceBytes:
		return "", errors.New("it is over 1 MiB")
	case bytes.IndexByte(text, 0) >= 0:
		return "", errors.New("it is not text")
	}
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

// fileLines are the values of a file's lines, over all contexts.
type fileLines struct {
	Lines   map[int32][3]page.Number `json:"lines"`   // self, total, and the total as a share of the file's greatest
	Hottest map[string]int32         `json:"hottest"` // by function

	greatest page.Number
}

func (p *panes) linesOf(args page.Args) (any, error) {
	files, err := p.files(args)
	if f := files[args["file"]]; f != nil || err != nil {
		return f, err
	}
	return fileLines{}, nil
}

func (p *panes) files(args page.Args) (map[string]*fileLines, error) {
	metric, err := p.metric(args)
	if err != nil {
		return nil, err
	}
	return p.lines.get(metric, func() (map[string]*fileLines, error) { return p.readLines(metric) })
}

func (p *panes) readLines(metric int) (map[string]*fileLines, error) {
	s, err := p.run.Lines()
	if err != nil {
		return nil, err
	}
	if all := s.Shape().Metrics; metric >= len(all) || all[metric] != p.contexts.Shape().Metrics[metric] {
		return nil, errors.New("the profile has changed since it was opened")
	}
	flat, err := profile.Flat(s, s.Shape().MeasureOf(metric), nil)
	if err != nil {
		return nil, err
	}
	files := map[string]*fileLines{}
	for n := range profile.Node(flat.Tree.Len()) {
		if f := flat.Tree.Frame(n); f.Kind == profile.Line && flat.Has(n) {
			if files[f.File] == nil {
				files[f.File] = &fileLines{Lines: map[int32][3]page.Number{}, Hottest: map[string]int32{}}
			}
			file := files[f.File]
			old := file.Lines[f.Line]
			file.Lines[f.Line] = [3]page.Number{old[0] + page.Number(flat.Self[n]), old[1] + page.Number(flat.Total[n])}
			file.greatest = max(file.greatest, file.Lines[f.Line][1])
		}
	}
	for _, file := range files {
		for line, x := range file.Lines {
			file.Lines[line] = [3]page.Number{x[0], x[1], share(float64(x[1]), float64(file.greatest))}
		}
	}
	markHottest(s.Shape().Tree, files)
	return files, nil
}

func markHottest(tree *profile.Tree, files map[string]*fileLines) {
	seen := make([]bool, len(tree.Frames()))
	for n := range profile.Node(tree.Len()) {
		if seen[tree.FrameID(n)] {
			continue
		}
		seen[tree.FrameID(n)] = true
		f := tree.Frame(n)
		if file := files[f.File]; file != nil && f.Kind == profile.Line {
			owner := n
			for owner != profile.Root && tree.Frame(owner).Kind != profile.Function {
				owner = tree.Parent(owner)
			}
			if name := tree.Frame(owner).Name; file.Lines[f.Line][1] > file.Lines[file.Hottest[name]][1] {
				file.Hottest[name] = f.Line
			}
		}
	}
}
