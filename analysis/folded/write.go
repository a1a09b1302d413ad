package folded

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/sdekit/sdekit/analysis/profile"
)

// Write writes a metric of s, added over its locations. Times are in whole
// nanoseconds, as some viewers take no fractions.
func Write(w io.Writer, s profile.Source, metric int) error {
	self, err := s.Sum(metric, nil)
	if err != nil {
		return err
	}
	tree, m := s.Shape().Tree, s.Shape().Metrics[metric]
	var names []string
	for _, f := range tree.Frames() {
		names = append(names, safeName(f.Name))
	}
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	for n, x := range self {
		if m.Unit == "s" {
			x = math.Round(x * 1e9)
		}
		if x == 0 {
			continue
		} else if math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("%s has the value %v, which folded stacks cannot hold", m.Name, x)
		}
		if line = tree.AppendPath(line[:0], profile.Node(n), names); len(line) == 0 {
			line = append(line, "(no stack)"...)
		}
		line = append(strconv.AppendFloat(append(line, ' '), x, 'f', -1, 64), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// safeName keeps a name from being read as several, as none or as a comment.
func safeName(name string) string {
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if r == ';' {
			return ','
		} else if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name))
	if isComment([]byte(name + " ")) {
		return "_" + name
	}
	return cmp.Or(name, "(unnamed)")
}
