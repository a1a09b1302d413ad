// Package parquettrace writes a trace as one Parquet table, with a row for each event.
package parquettrace

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Extension is the customary end of the file's name.
const Extension = ".parquet"

// A row has no unsigned type, which Spark lacks.
type row struct {
	Time     int64    `parquet:"time_ns,delta"`
	Location int32    `parquet:"location,dict"`
	Place    string   `parquet:"place,dict"`
	Process  int32    `parquet:"process,dict"`
	Depth    int32    `parquet:"depth,dict"`
	Kind     string   `parquet:"kind,dict"`
	Name     string   `parquet:"name,dict"`
	Role     string   `parquet:"role,dict"`
	ID       int64    `parquet:"id"`
	Size     int64    `parquet:"size"`
	Value    *float64 `parquet:"value"`
	Stack    string   `parquet:"stack,dict"`
	Inferred bool     `parquet:"inferred"`
	Inexact  bool     `parquet:"inexact"`
}

// Write reads s to its end. The file's metadata say what is missing from it.
func Write(w io.Writer, s trace.Stream) error {
	const rowsInGroup = 1 << 20
	out := parquet.NewGenericWriter[row](w, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsInGroup))
	t := translator{defs: s.Definitions(), stacks: map[int64]string{}}
	for {
		events, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if _, err := out.Write(t.translate(events)); err != nil {
			return err
		}
	}
	status := s.Status()
	out.SetKeyValueMetadata("sdekit.trace.version", "1")
	out.SetKeyValueMetadata("sdekit.trace.complete", strconv.FormatBool(!status.Incomplete))
	out.SetKeyValueMetadata("sdekit.trace.notes", text(strings.Join(status.Notes, "\n")))
	if origin := t.defs.Origin; !origin.IsZero() {
		out.SetKeyValueMetadata("sdekit.trace.origin", origin.UTC().Format(time.RFC3339Nano))
	}
	return out.Close()
}

// text keeps to UTF-8, without which readers refuse the whole file.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

type translator struct {
	defs            *trace.Definitions
	places, regions []string
	depths          []int32
	stacks          map[int64]string
	rows            []row
}

func (t *translator) translate(events []trace.Event) []row {
	for i := len(t.places); i < len(t.defs.Locations); i++ {
		t.places, t.depths = append(t.places, text(t.defs.Place(int32(i)).String())), append(t.depths, 0)
	}
	for _, region := range t.defs.Regions[len(t.regions):] {
		t.regions = append(t.regions, text(region.String()))
	}
	t.rows = t.rows[:0]
	for i := range events {
		t.rows = append(t.rows, t.row(&events[i]))
	}
	return t.rows
}

func (t *translator) stack(innermost int64) string {
	stack, known := t.stacks[innermost]
	if !known {
		var names []string
		for f := int(innermost); f != 0; f = t.defs.Frames[f].Caller {
			names = append(names, t.defs.Frames[f].Function)
		}
		slices.Reverse(names)
		stack = text(strings.Join(names, ";"))
		t.stacks[innermost] = stack
	}
	return stack
}

func (t *translator) row(e *trace.Event) row {
	if e.Kind == trace.Leave {
		t.depths[e.Location]--
	}
	r := row{
		Time: int64(e.Time), Location: e.Location, Place: t.places[e.Location], Process: int32(t.defs.Locations[e.Location].Process),
		Depth: t.depths[e.Location], Kind: e.Kind.String(), Inferred: e.Flags&trace.Inferred != 0, Inexact: e.Flags&trace.Inexact != 0,
	}
	switch e.Kind {
	case trace.Value, trace.Sample:
		r.Name = text(t.defs.Metrics[e.Ref].Name)
		if x := e.Float(); !math.IsNaN(x) {
			r.Value = &x
		}
		if e.Kind == trace.Sample {
			r.Stack = t.stack(e.Size)
		}
	case trace.Gap:
		r.ID, r.Size = int64(e.ID), e.Size
	default:
		r.Name, r.Role, r.ID, r.Size = t.regions[e.Ref], t.defs.Regions[e.Ref].Role.String(), int64(e.ID), e.Size
	}
	if e.Kind == trace.Enter {
		t.depths[e.Location]++
	}
	return r
}
