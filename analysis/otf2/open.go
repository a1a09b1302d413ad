// Package otf2 reads and writes OTF2 archives, the traces of Score-P, Vampir and Scalasca.
package otf2

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sdekit/sdekit/analysis/internal/skew"
	"github.com/sdekit/sdekit/analysis/trace"
)

// Recognize reports whether a file that begins with these bytes is an archive's anchor. It needs 7.
func Recognize(head []byte) bool { return bytes.HasPrefix(head, []byte("\x03\x42OTF2\x00")) }

// Open reads the archive with this anchor file, or the one in an experiment's folder.
//
// A location whose events are cut off or damaged ends there, and the status says so. If
// there are several processes, the events are read once first to compare their clocks.
func Open(paths ...string) (*Reader, error) {
	if len(paths) != 1 {
		return nil, fmt.Errorf("an OTF2 archive is a whole run, so give one, not %d", len(paths))
	}
	anchor := anchorOf(paths[0])
	a := &archive{base: strings.TrimSuffix(anchor, filepath.Ext(anchor))}
	if err := a.readAnchor(anchor); err != nil {
		return nil, err
	}
	if err := a.readDefinitions(); err != nil {
		return nil, err
	}
	if err := a.readSources(); err != nil {
		return nil, err
	}
	unshifted := make([]time.Duration, len(a.defs.Processes))
	shifts, notes, err := skew.Find(&a.defs, func() (trace.Stream, error) { return newReader(a, unshifted), nil })
	if err != nil {
		return nil, err
	}
	a.status.Notes = append(a.status.Notes, notes...)
	return newReader(a, shifts), nil
}

// IsExperiment reports whether a folder is one that Score-P or EZTrace made for an archive.
func IsExperiment(dir string) bool { return anchorOf(dir) != dir }

// anchorOf returns the anchor in an experiment's folder, and any other path as it is.
func anchorOf(path string) string {
	for _, name := range []string{"traces.otf2", "eztrace_log.otf2"} {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return path
}

func (a *archive) readAnchor(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, 1<<16))
	if err != nil {
		return err
	}
	if err := a.parseAnchor(head); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (a *archive) parseAnchor(head []byte) error {
	const sizesAt, smallestChunk, largestChunk, posix, uncompressed = 12, 256 << 10, 16 << 20, 1, 1
	if !Recognize(head) {
		return errors.New("it is not the anchor file of a little-endian OTF2 archive")
	}
	r := record{rest: head[min(sizesAt, len(head)):]}
	a.eventChunk, a.definitionChunk = int64(r.fixed(8)), int64(r.fixed(8))
	substrate, compression := r.byte(), r.byte()
	r.fixed(8) // the counts of locations and definitions
	r.fixed(8)
	r.text() // the machine
	a.ours = r.text() == creator
	switch {
	case r.short:
		return errCutOff
	case min(a.eventChunk, a.definitionChunk) < smallestChunk || max(a.eventChunk, a.definitionChunk) > largestChunk:
		return errDamaged
	case substrate != posix || compression != uncompressed:
		return errors.New("its events are compressed or in SIONlib's containers, and only plain files can be read")
	}
	if description := r.text(); a.ours && description != "" {
		a.status.Notes = append(a.status.Notes, description)
	}
	return nil
}

func (a *archive) readSources() error {
	stated, timed := a.origin, false
	for i := range a.sources {
		s := &a.sources[i]
		// Without its tables, a location's events would be given the wrong names.
		if err := s.readDefinitions(a.definitionChunk); err != nil {
			return err
		}
		if s.findBounds(a.eventChunk); s.timed {
			a.origin, timed = min(a.origin, s.first), true
		}
	}
	if !timed {
		return fmt.Errorf("%s: the folder of the archive's events is missing, or holds none", a.base)
	}
	if !a.defs.Origin.IsZero() {
		a.defs.Origin = a.defs.Origin.Add(-a.duration(stated))
	}
	return nil
}
