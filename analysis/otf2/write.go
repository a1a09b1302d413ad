package otf2

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/trace"
)

// Extension ends the name of an archive's anchor file.
const Extension = ".otf2"

// creator is what the anchor file says wrote it.
const creator = "sdekit"

// maxUnsaved bounds the bytes of events in memory, over all locations.
const maxUnsaved = 16 << 20

// Parameters stand for the events that OTF2 has no record for.
const (
	lostParameter = iota
	unmatchedSendParameter
	unmatchedReceiveParameter
)

var parameterNames = []string{"events lost", "unmatched send", "unmatched receive"}

// Write makes an archive: the anchor file x.otf2, x.def, and the folder x with
// two files for each location. Each of the trace's events becomes one event.
//
// OTF2 names a message's receiver where it is sent, so the trace is read twice:
// first and second must give the same events. Memory follows the messages.
//
// An older archive is overwritten. Any other file in the way is an error.
func Write(anchor string, first, second trace.Stream) error {
	base, ok := strings.CutSuffix(anchor, Extension)
	if !ok || filepath.Base(anchor) == Extension {
		return fmt.Errorf("%s: an archive is named NAME%s", anchor, Extension)
	}
	w := &writer{base: base, defs: second.Definitions()}
	if err := w.matchMessages(first); err != nil {
		return err
	}
	if len(first.Definitions().Locations) == 0 {
		return errors.New("an OTF2 archive cannot be empty, and there are no events")
	}
	if err := w.checkTargets(anchor, len(first.Definitions().Locations)); err != nil {
		return err
	}
	// Without its anchor, an older archive does not pass for whole while it is overwritten.
	if err := os.Remove(anchor); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(base, 0o777); err != nil {
		return err
	}
	if err := w.writeEvents(second); err != nil {
		return err
	}
	definitions, err := w.writeDefinitions()
	if err != nil {
		return err
	}
	return os.WriteFile(anchor, anchorFile(len(w.locations), definitions, second.Status()), 0o666)
}

type writer struct {
	base      string
	defs      *trace.Definitions
	halves    []half        // one for each send and receive, in order
	flows     map[int32]int // to their communicators
	locations []*location
	unsaved   int
	fields    fields
	record    []byte
}

// A half is what a send or a receive learns from the other.
type half struct {
	peer  int32 // a location, or -1
	bytes int64
}

type location struct {
	chunkedFile
	time time.Duration // of the chunk's latest timestamp, or -1
}

func (w *writer) matchMessages(s trace.Stream) error {
	type note struct {
		half
		index int
	}
	var matcher trace.Matcher[note]
	w.flows = map[int32]int{}
	for e, err := range trace.Events(s) {
		if err != nil {
			return err
		}
		if e.Kind != trace.Send && e.Kind != trace.Receive {
			continue
		}
		other, matched := matcher.Match(e, note{half{e.Location, e.Size}, len(w.halves)})
		if !matched {
			w.halves = append(w.halves, half{peer: -1})
			continue
		}
		bytes := max(e.Size, other.bytes)
		w.halves[other.index] = half{e.Location, bytes}
		w.halves = append(w.halves, half{other.peer, bytes})
		if _, ok := w.flows[e.Ref]; !ok {
			w.flows[e.Ref] = len(w.flows)
		}
	}
	return nil
}

func (w *writer) locationPath(index int, extension string) string {
	return filepath.Join(w.base, fmt.Sprint(index)+extension)
}

// checkTargets protects the files that the caller did not name, and may not know would be written.
func (w *writer) checkTargets(anchor string, locations int) error {
	if info, err := os.Stat(w.base); err == nil && !info.IsDir() {
		return fmt.Errorf("%s needs a folder %s, and that is a file; choose another name", anchor, w.base)
	}
	paths := []string{w.base + ".def"}
	for i := range locations {
		paths = append(paths, w.locationPath(i, ".evt"), w.locationPath(i, ".def"))
	}
	for _, path := range paths {
		if isForeign(path) {
			return fmt.Errorf("%s would overwrite %s, which is not part of an OTF2 archive; choose another name", anchor, path)
		}
	}
	return nil
}

func (w *writer) addLocations() {
	for i := len(w.locations); i < len(w.defs.Locations); i++ {
		w.locations = append(w.locations, &location{chunkedFile{path: w.locationPath(i, ".evt"), chunkSize: eventChunkSize}, -1})
	}
}

func (w *writer) writeEvents(s trace.Stream) error {
	for e, err := range trace.Events(s) {
		if err == nil {
			err = w.encode(e)
		}
		if err == nil {
			w.addLocations()
			err = w.store(w.locations[e.Location], e.Time)
		}
		if err != nil {
			return err
		}
	}
	w.addLocations()
	for i, l := range w.locations {
		noDefinitions := chunkedFile{path: w.locationPath(i, ".def")}
		if err := errors.Join(l.finish(), noDefinitions.finish()); err != nil {
			return err
		}
	}
	return nil
}

// encode makes e the writer's record.
func (w *writer) encode(e *trace.Event) error {
	var kind byte
	f := w.fields[:0]
	switch e.Kind {
	case trace.Enter:
		w.record = fields(w.record[:0]).bytes(enterEvent).ints(int(e.Ref))
		return nil
	case trace.Leave:
		w.record = fields(w.record[:0]).bytes(leaveEvent).ints(int(e.Ref))
		return nil
	case trace.Send, trace.Receive:
		if len(w.halves) == 0 {
			return errors.New("the trace changed between two readings")
		}
		kind, f = w.message(e, f)
	case trace.Value:
		kind, f = metricEvent, f.ints(int(e.Ref)).bytes(1, doubleType).numbers(math.Float64bits(e.Float()))
	case trace.Sample:
		const wholeStack = 1 // as the distance unwound, for a stack that owes nothing to the last
		kind, f = sampleEvent, f.ints(int(e.Size), w.depth(int(e.Size))+wholeStack, int(e.Ref))
	default:
		kind, f = parameterEvent, f.numbers(lostParameter, uint64(e.Size))
	}
	w.fields, w.record = f, appendRecord(w.record[:0], kind, f)
	return nil
}

func (w *writer) depth(frame int) (depth int) {
	for ; frame != 0; frame = w.defs.Frames[frame].Caller {
		depth++
	}
	return depth
}

func (w *writer) message(e *trace.Event, f fields) (byte, fields) {
	kind, unmatched := byte(sendEvent), uint64(unmatchedSendParameter)
	if e.Kind == trace.Receive {
		kind, unmatched = receiveEvent, unmatchedReceiveParameter
	}
	h := w.halves[0]
	if w.halves = w.halves[1:]; h.peer < 0 {
		return parameterEvent, f.numbers(unmatched, e.ID)
	}
	return kind, f.ints(int(h.peer), w.flows[e.Ref]).numbers(e.ID&math.MaxInt32, uint64(h.bytes))
}

func (w *writer) store(l *location, at time.Duration) error {
	const timestampSize = 9
	if !l.fits(timestampSize + len(w.record)) {
		if err := l.nextChunk(); err != nil {
			return err
		}
		l.time = -1
	}
	if at != l.time {
		l.unsaved, l.time = binary.LittleEndian.AppendUint64(append(l.unsaved, timestamp), uint64(at)), at
	}
	l.unsaved = append(l.unsaved, w.record...)
	l.events++
	if w.unsaved += timestampSize + len(w.record); w.unsaved < maxUnsaved {
		return nil
	}
	w.unsaved = 0
	for _, l := range w.locations {
		if len(l.unsaved) > 0 {
			if err := l.save(); err != nil {
				return err
			}
		}
	}
	return nil
}

func anchorFile(locations int, definitions uint64, status trace.Status) []byte {
	const anchorVersion, traceVersion, posix, uncompressed = 3, 2, 1, 1
	le := binary.LittleEndian
	f := fields{chunkHeader, littleEndian}.text("OTF2").bytes(anchorVersion, traceVersion, 3, 0, 0)
	f = le.AppendUint64(le.AppendUint64(f, eventChunkSize), definitionChunkSize)
	f = le.AppendUint64(le.AppendUint64(f.bytes(posix, uncompressed), uint64(locations)), definitions)
	f = f.text("").text(creator).text(strings.Join(status.Notes, "; ")) // machine, creator and description
	f = le.AppendUint64(le.AppendUint32(f, 0), rand.Uint64())           // no properties, and an identifier
	f = le.AppendUint32(le.AppendUint32(f, 0), 0)                       // no snapshots or thumbnails
	return f.bytes(fileEnd...).bytes(0)
}
