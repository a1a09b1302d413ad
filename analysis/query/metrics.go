package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A Scope says whether a value includes a context's descendants.
type Scope string

// The scopes, which expressions spell i and e.
const (
	Total Scope = "total"
	Self  Scope = "self"
)

// An Aggregate combines the values of the selected locations. One that has no value counts as zero.
type Aggregate string

// The aggregates.
const (
	Each Aggregate = "" // none: a row for each location
	Sum  Aggregate = "sum"
	Min  Aggregate = "min"
	Max  Aggregate = "max"
	Mean Aggregate = "mean"
)

var (
	scopes     = map[string]Scope{"i": Total, "e": Self, "total": Total, "self": Self}
	aggregates = map[string]Aggregate{"prop": Each, "sum": Sum, "min": Min, "max": Max, "mean": Mean}
)

// A request is one item of a metric expression, for one metric.
type request struct {
	metric     int
	aggregates []Aggregate
	scopes     []Scope
}

func parseMetrics(expr string, shape *profile.Shape, unasked Aggregate) (requests []request, err error) {
	items := []string{expr}
	if _, err := shape.Metric(expr); err != nil && strings.TrimSpace(expr) != "*" { // a name may have any punctuation
		if items, err = parseList(expr); err != nil {
			return nil, syntaxError("metrics", expr, err)
		} else if items == nil {
			items = []string{""}
		}
	}
	for _, item := range items {
		r := request{aggregates: []Aggregate{unasked}, scopes: []Scope{Total}}
		if _, err := shape.Metric(item); err != nil {
			if before, found := cutList(item, scopes); found != nil {
				item, r.scopes = before, found
			}
			if before, found := cutAggregates(item); found != nil {
				item, r.aggregates = before, found
			}
		}
		metrics, err := metricsNamed(unquote(strings.TrimSpace(item)), shape)
		if err != nil {
			return nil, err
		}
		for _, r.metric = range metrics {
			requests = append(requests, r)
		}
	}
	return requests, nil
}

// cutList cuts "(a, b)" off the end of text, if all those words are known.
func cutList[T comparable](text string, known map[string]T) (before string, found []T) {
	text, closed := strings.CutSuffix(strings.TrimSpace(text), ")")
	open := strings.LastIndexByte(text, '(')
	if !closed || open < 0 {
		return "", nil
	}
	for word := range strings.SplitSeq(text[open+1:], ",") {
		value, ok := known[strings.ToLower(strings.TrimSpace(word))]
		if !ok {
			return "", nil
		} else if !slices.Contains(found, value) {
			found = append(found, value)
		}
	}
	return text[:open], found
}

// cutAggregates cuts ":sum" or ":(min, max)" off the end of text.
func cutAggregates(text string) (before string, found []Aggregate) {
	colon := strings.LastIndexByte(text, ':')
	list := strings.TrimSpace(text[colon+1:])
	if !strings.HasPrefix(list, "(") {
		list = "(" + list + ")"
	}
	if rest, found := cutList(list, aggregates); colon >= 0 && rest == "" {
		return text[:colon], found
	}
	return "", nil
}

func metricsNamed(name string, shape *profile.Shape) (metrics []int, err error) {
	metric, err := shape.Metric(name)
	switch {
	case err == nil:
		return []int{metric}, nil
	case name == "*":
		for i := range shape.Metrics {
			metrics = append(metrics, i)
		}
	case strings.EqualFold(name, "gpu"):
		metrics, err = gpuTimes(shape), errNoGPU
	}
	if metrics != nil {
		return metrics, nil
	}
	return nil, err
}

var errNoGPU = errors.New("the profile has no metric of GPU time")

// allGPUOperations is HPCToolkit's name for the sum of the other GPU times.
const allGPUOperations = "GPUOP"

// gpuTimes finds the times of GPU operations, by HPCToolkit's names.
func gpuTimes(shape *profile.Shape) (metrics []int) {
	for i, m := range shape.Metrics {
		if m.Unit == "s" && slices.Contains([]string{allGPUOperations, "GKER", "GXCOPY", "GICOPY", "GMEM", "GMSET", "GSYNC"}, firstWord(m.Name)) {
			metrics = append(metrics, i)
		}
	}
	return metrics
}

func firstWord(name string) string {
	word, _, _ := strings.Cut(name, " ")
	return word
}
