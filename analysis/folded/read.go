// Package folded reads and writes folded stacks, the input of flame graphs. Each
// line has a call path with semicolons between its names, a space and a number.
package folded

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A file past one of these limits is refused.
const (
	MaxDepth = 1 << 16 // of a stack
	MaxLine  = 1 << 24 // bytes

	maxContexts = 1 << 27
)

// Recognize reports whether a file that begins with head looks like folded stacks.
func Recognize(head []byte) bool {
	head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	if bytes.IndexByte(head, 0) >= 0 || bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return false
	}
	lines := bytes.FieldsFunc(head, func(r rune) bool { return r == '\n' || r == '\r' })
	good, bad := 0, 0
	for i, line := range lines {
		switch _, _, kind := parse(line); {
		case kind == stack:
			good++
		case kind == malformed && i < len(lines)-1:
			bad++
		case kind == malformed && len(line) > 256 && bytes.Count(line, []byte(";")) > 1:
			good++ // head ends within a long stack
		}
	}
	return good > 0 && good >= bad
}

type lineKind int

const (
	stack lineKind = iota
	remark
	malformed
)

func isComment(line []byte) bool {
	return bytes.HasPrefix(line, []byte("# ")) || bytes.HasPrefix(line, []byte("// "))
}

func parse(line []byte) (path []byte, value float64, kind lineKind) {
	line = bytes.TrimSpace(line)
	if len(line) == 0 || isComment(line) {
		return nil, 0, remark
	}
	space := bytes.LastIndexAny(line, " \t")
	value, err := strconv.ParseFloat(string(line[space+1:]), 64)
	switch {
	case space > 0 && err == nil && !math.IsNaN(value) && !math.IsInf(value, 0):
		return line[:space], value, stack
	case line[0] == '#':
		return nil, 0, remark
	}
	return nil, 0, malformed
}

// Read reads folded stacks as a profile with one metric, "samples". It skips lines
// that do not end in a number, and says so in the profile's notes.
func Read(r io.Reader) (*profile.Profile, error) {
	p := parser{Builder: profile.NewBuilder(), ids: map[string]profile.FrameID{}}
	p.AddMetric(profile.Metric{Name: "samples"})
	p.AddLocation(profile.Nowhere)
	if err := p.addAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop))); err != nil {
		return nil, fmt.Errorf("folded stacks: %w", err)
	}
	if p.skipped == 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("line %d was skipped: it is not a stack and a number", p.firstSkipped))
	} else if p.skipped > 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("%d lines were skipped, from line %d on: they are not a stack and a number", p.skipped, p.firstSkipped))
	}
	return p.Profile(), nil
}

type parser struct {
	*profile.Builder
	ids                                 map[string]profile.FrameID
	line, stacks, skipped, firstSkipped int
}

func (p *parser) addAll(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), MaxLine)
	for lines.Scan() {
		for line := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) {
			p.line++
			if err := p.add(line); err != nil {
				return fmt.Errorf("line %d: %w", p.line, err)
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MiB", p.line+1, MaxLine>>20)
	case err == nil && p.stacks == 0:
		return errors.New("no line is a stack and a number")
	default:
		return err
	}
}

func (p *parser) add(line []byte) error {
	path, value, kind := parse(line)
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return errors.New("it has a zero byte, so the file is damaged or not text")
	case kind == malformed:
		if p.skipped++; p.skipped == 1 {
			p.firstSkipped = p.line
		}
		return nil
	case kind == remark:
		return nil
	case bytes.Count(path, []byte(";")) >= MaxDepth:
		return fmt.Errorf("the stack is more than %d calls deep", MaxDepth)
	case p.Tree.Len() > maxContexts:
		return fmt.Errorf("there are more than %d contexts", maxContexts)
	}
	node := profile.Root
	for name := range bytes.SplitSeq(path, []byte(";")) {
		if name = bytes.TrimSpace(name); len(name) > 0 {
			node = p.Tree.Child(node, p.frame(name))
		}
	}
	p.stacks++
	p.Add(0, node, 0, value)
	return nil
}

// frame looks a name up without copying it.
func (p *parser) frame(name []byte) profile.FrameID {
	id, known := p.ids[string(name)]
	if !known {
		text := string(name)
		id = p.Tree.Intern(profile.Frame{Name: text})
		p.ids[text] = id
	}
	return id
}
