package profile

import "slices"

// AppendPath appends n's path, with each frame's name taken from names and a semicolon between them.
func (t *Tree) AppendPath(text []byte, n Node, names []string) []byte {
	size := -1
	for step := n; step != Root; step = t.Parent(step) {
		size += len(names[t.FrameID(step)]) + 1
	}
	if size <= 0 {
		return text
	}
	start, end := len(text), len(text)+size
	for text = slices.Grow(text, size)[:end]; n != Root; n = t.Parent(n) {
		name := names[t.FrameID(n)]
		end -= len(name)
		if copy(text[end:], name); end > start {
			end--
			text[end] = ';'
		}
	}
	return text
}

// OrAll returns some metrics' indexes, or those of all if there are none.
func (s *Shape) OrAll(metrics []int) []int {
	if len(metrics) > 0 {
		return metrics
	}
	all := make([]int, len(s.Metrics))
	for i := range all {
		all[i] = i
	}
	return all
}
