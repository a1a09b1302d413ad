package cube

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/profile"
)

const (
	maxDepth   = 100_000
	maxMetrics = 1 << 13
	maxZipped  = 200 // how many times larger than its zipped bytes an anchor can be
)

// An anchor is what anchor.xml defines.
type anchor struct {
	metrics    []*element
	regions    map[int]profile.Frame
	calls      []call // in pre-order
	locations  map[int]profile.Location
	attributes map[string]string
}

type call struct {
	id, parent, region int // parent is an index, or -1
}

// An element is an open one, with the text of those children that matter.
type element struct {
	tag                   string
	id                    int
	name, kind, typ, unit string // kind is an attribute for metrics, and a child for locations
	rank                  int64
	file                  string
	line                  int32
}

func readAnchor(data []byte) (*anchor, error) {
	var r io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		r = bufio.NewReader(io.LimitReader(unzipped, maxZipped*int64(len(data))))
	}
	a := &anchor{regions: map[int]profile.Frame{}, locations: map[int]profile.Location{}, attributes: map[string]string{}}
	decoder, open := xml.NewDecoder(r), make([]element, 2) // so that every element has a grandparent
	var text []byte
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return nil, cutOff(err)
		}
		switch t := token.(type) {
		case xml.CharData:
			text = append(text, t...)
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, fmt.Errorf("it is nested over %d deep", maxDepth)
			}
			text, open = text[:0], append(open, element{tag: t.Name.Local})
			err = a.begin(open, t.Attr)
		case xml.EndElement:
			if open[len(open)-1].tag != t.Name.Local {
				return nil, fmt.Errorf("</%s> ends no such element", t.Name.Local)
			}
			err = a.end(open, bytes.TrimSpace(text))
			if text, open = text[:0], open[:len(open)-1]; len(open) == 2 && err == nil {
				_, err = io.Copy(io.Discard, r) // to reach a zipped anchor's checksum
				return a, err
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (a *anchor) begin(open []element, attributes []xml.Attr) (err error) {
	e, parent := &open[len(open)-1], &open[len(open)-2]
	attribute := func(name string) string {
		for _, at := range attributes {
			if strings.EqualFold(at.Name.Local, name) {
				return at.Value
			}
		}
		return ""
	}
	number := func(name string) int {
		n, bad := strconv.Atoi(attribute(name))
		if bad != nil {
			err = fmt.Errorf("a %s has the %s %q", e.tag, name, attribute(name))
		}
		return n
	}
	switch e.tag {
	case "attr":
		if parent.tag == "cube" && !strings.Contains(attribute("key"), "::") { // those are a tool's own
			a.attributes[attribute("key")] = attribute("value")
		}
	case "metric":
		e.id, e.kind = number("id"), attribute("type")
	case "region":
		line, _ := strconv.ParseInt(attribute("begin"), 10, 32) // it is optional
		e.id, e.file, e.line = number("id"), attribute("mod"), int32(max(line, 0))
	case "cnode":
		c := call{number("id"), -1, number("calleeId")}
		if parent.tag == "cnode" {
			c.parent = parent.id
		}
		e.id, a.calls = len(a.calls), append(a.calls, c)
	case "location", "thread":
		e.id = number("id")
	}
	return err
}

func (a *anchor) end(open []element, text []byte) (err error) {
	e, parent := &open[len(open)-1], &open[len(open)-2]
	switch e.tag {
	case "name", "uniq_name":
		parent.name = string(text)
	case "dtype":
		parent.typ = strings.ToUpper(string(text))
	case "uom":
		parent.unit = string(text)
	case "type":
		parent.kind = string(text)
	case "rank":
		if parent.rank, err = strconv.ParseInt(string(text), 10, 64); err != nil || parent.rank < 0 {
			return fmt.Errorf("a %s has the rank %q", parent.tag, text)
		}
	case "metric":
		if len(a.metrics) == maxMetrics {
			return fmt.Errorf("it has over %d metrics", maxMetrics)
		}
		a.metrics = append(a.metrics, new(*e))
	case "region":
		a.regions[e.id] = profile.Frame{Name: e.name, File: e.file, Line: e.line}
	case "location", "thread":
		if _, known := a.locations[e.id]; known {
			return errors.New("two locations have the same id")
		}
		a.locations[e.id] = location(&open[len(open)-3], parent, e)
	}
	return nil
}

func location(host, group, e *element) profile.Location {
	l := profile.Nowhere
	l.Host, l.Rank = strings.TrimPrefix(host.name, "node "), group.rank
	switch e.kind {
	case "", "thread", "cpu thread":
		l.Thread = e.rank
	case "metric":
		l.Name = e.name
	default:
		l.Stream, l.Name = e.rank, e.name
	}
	return l
}
