package otf2

import (
	"encoding/binary"
	"errors"
	"fmt"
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
// two files for each location.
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
	w := &writer{base: base, defs: second.Definitions(), sends: map[exchange]uint64{}, receives: map[exchange]uint64{}}
	if err := w.read(first); err != nil {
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
	plan
	base      string
	defs      *trace.Definitions
	locations []*location
	unsaved   int
	fields    fields
	record    []byte
	err       error

	sends, receives map[exchange]uint64 // to the requests that are open
	posted          uint64
}

type location struct {
	chunkedFile
	time   time.Duration // of the chunk's latest timestamp, or -1
	posts  []post        // yet to be stored
	visits []visit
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
		file := chunkedFile{path: w.locationPath(i, ".evt"), chunkSize: eventChunkSize}
		w.locations = append(w.locations, &location{chunkedFile: file, time: -1, posts: w.posts[int32(i)]})
	}
}

func (w *writer) writeEvents(s trace.Stream) error {
	for e, err := range trace.Events(s) {
		if err != nil {
			return err
		}
		w.addLocations()
		if w.encode(w.locations[e.Location], e); w.err != nil {
			return w.err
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
