// Package chrometrace writes a trace in Chrome's JSON format, which Perfetto,
// chrome://tracing and speedscope open.
package chrometrace

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sdekit/sdekit/analysis/trace"
)

type writer struct {
	*bufio.Writer
	defs     *trace.Definitions
	regions  []regionText
	arrows   trace.Matcher[int]
	messages int
	line     []byte
}

// regionText is a region as JSON.
type regionText struct{ fields, labels string }

// Write writes all of s: a track for each location, arrows for messages, and a
// counter track for each metric of each process.
func Write(out io.Writer, s trace.Stream) error {
	w := &writer{Writer: bufio.NewWriterSize(out, 1<<16), defs: s.Definitions()}
	for _, r := range w.defs.Regions {
		text := regionText{fields: fmt.Sprintf(`,"name":%s,"cat":"%v"`, quote(r.ShortName()), r.Role)}
		if len(r.Labels) > 0 {
			text.labels = `"instance":` + quote(r.String())
		}
		w.regions = append(w.regions, text)
	}
	fmt.Fprint(w, `{"displayTimeUnit":"ns","traceEvents":[`)
	for i, p := range w.defs.Processes {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		fmt.Fprintf(w, "\n"+`{"ph":"M","name":"process_name","pid":%d,"tid":0,"args":{"name":%s}}`, i+1, quote(p.String()))
	}
	for e, err := range trace.Events(s) {
		if err == nil {
			err = w.event(e)
		}
		if err != nil {
			return err
		}
	}
	for i, l := range w.defs.Locations {
		fmt.Fprintf(w, ",\n"+`{"ph":"M","name":"thread_name","pid":%d,"tid":%d,"args":{"name":%s}}`, l.Process+1, w.track(i), quote(l.String()))
	}
	status := s.Status()
	fmt.Fprintf(w, "\n"+`],"otherData":{"complete":%t,"lost":%d,"notes":%s}}`+"\n", !status.Incomplete, status.Lost, quote(strings.Join(status.Notes, "\n")))
	return w.Flush()
}

// track numbers a location past the processes, or viewers would take it for a main thread.
func (w *writer) track(location int) int { return len(w.defs.Processes) + 1 + location }

func quote(text string) string {
	quoted, _ := json.Marshal(text) // any string can be
	return string(quoted)
}

func (w *writer) event(e *trace.Event) error {
	w.line = w.line[:0]
	switch e.Kind {
	case trace.Enter:
		var round string
		if w.defs.Regions[e.Ref].Role.Meets() {
			round = fmt.Sprintf(`"round":"%d","parties":%d`, e.ID, e.Size)
			if e.Flags&trace.Root != 0 {
				round += `,"root":true`
			}
		}
		w.add(e, "B", w.regions[e.Ref].fields, w.regions[e.Ref].labels, round, inferred(e, `"start":"inferred"`))
	case trace.Leave:
		w.add(e, "E", w.regions[e.Ref].fields, inferred(e, `"end":"inferred"`))
	case trace.Send:
		// An arrow needs a slice to start from.
		name := `,"dur":0,"cat":"send","name":` + quote("send "+w.defs.Regions[e.Ref].ShortName())
		w.add(e, "X", name, w.regions[e.Ref].labels, fmt.Sprintf(`"id":"%d","bytes":%d`, e.ID, e.Size))
		w.add(e, "s", w.arrow(e))
	case trace.Receive:
		name := `,"dur":0,"cat":"receive","name":` + quote("receive "+w.defs.Regions[e.Ref].ShortName())
		w.add(e, "X", name, fmt.Sprintf(`"id":"%d"`, e.ID))
		w.add(e, "f", w.arrow(e)+`,"bp":"e"`)
	case trace.Sent:
		w.add(e, "i", `,"s":"t","cat":"send","name":"send complete"`, fmt.Sprintf(`"id":"%d"`, e.ID))
	case trace.Post:
		w.add(e, "i", `,"s":"t","cat":"receive","name":"receive posted earlier"`, fmt.Sprintf(`"id":"%d","ago_ns":%d`, e.ID, e.Size))
	case trace.Value:
		w.value(e)
	case trace.Sample:
		w.sample(e)
	case trace.Gap:
		w.add(e, "i", `,"s":"t","cat":"tracer","name":"events lost"`, fmt.Sprintf(`"events":%d,"over_ns":%d`, e.Size, e.ID))
	}
	_, err := w.Write(w.line)
	return err
}

func inferred(e *trace.Event, argument string) string {
	if e.Flags&trace.Inferred == 0 {
		return ""
	}
	return argument
}

// add appends an object to the line. Empty arguments are left out.
func (w *writer) add(e *trace.Event, phase, fields string, arguments ...string) {
	line := append(append(w.line, ",\n{\"ph\":\""...), phase...)
	line = strconv.AppendInt(append(line, `","pid":`...), int64(w.defs.Locations[e.Location].Process+1), 10)
	line = strconv.AppendInt(append(line, `,"tid":`...), int64(w.track(int(e.Location))), 10)
	line = strconv.AppendInt(append(line, `,"ts":`...), e.Time.Microseconds(), 10)
	line = append(line, '.', '0'+byte(e.Time/100%10), '0'+byte(e.Time/10%10), '0'+byte(e.Time%10))
	line = append(line, fields...)
	if arguments = slices.DeleteFunc(arguments, func(a string) bool { return a == "" }); len(arguments) > 0 {
		line = append(append(append(line, `,"args":{`...), strings.Join(arguments, ",")...), '}')
	}
	w.line = append(line, '}')
}

// arrow numbers messages anew, since a flow may use an id twice.
func (w *writer) arrow(e *trace.Event) string {
	number, matched := w.arrows.Match(e, w.messages+1)
	if !matched {
		w.messages++
		number = w.messages
	}
	return w.regions[e.Ref].fields + `,"id":` + strconv.Itoa(number)
}

// number returns "" for a value that JSON cannot hold.
func number(e *trace.Event) string {
	switch x := e.Float(); {
	case e.Flags&trace.Whole != 0:
		return strconv.FormatInt(e.Size, 10)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return ""
	default:
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
}

func (w *writer) value(e *trace.Event) {
	name, value := w.defs.Metrics[e.Ref].Name, number(e)
	if value == "" {
		w.add(e, "i", `,"s":"t","cat":"value","name":`+quote(name+" has no value"))
		return
	}
	if e.Flags&trace.Inexact != 0 {
		name += " (inexact)"
	}
	w.add(e, "C", `,"name":`+quote(name), `"value":`+value)
}

func (w *writer) sample(e *trace.Event) {
	var stack []string
	for f := int(e.Size); f != 0; f = w.defs.Frames[f].Caller {
		stack = append(stack, w.defs.Frames[f].Function)
	}
	w.add(e, "i", `,"s":"t","cat":"sample","name":`+quote(cmp.Or(w.defs.Frames[e.Size].Function, "sample")),
		`"event":`+quote(w.defs.Metrics[e.Ref].Name), `"weight":`+cmp.Or(number(e), "null"), `"stack":`+quote(strings.Join(stack, "\n")))
}
