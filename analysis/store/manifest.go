package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/sdekit/sdekit/analysis/profile"
)

// A manifest describes one part.
type manifest struct {
	Version int              `json:"version"`
	Sizes   map[string]int64 `json:"sizes"` // of the tables, in bytes
	description
	Groups []group `json:"row_groups"` // of the values
}

// A group says what a row group of values holds: a metric, and rows of the table of locations.
type group struct {
	Metric int `json:"metric"`
	First  int `json:"first"`
	Last   int `json:"last"`
}

// A description is what inputs say about themselves, combined.
type description struct {
	Metrics  []metric          `json:"metrics"`
	Default  int               `json:"default"`
	Metadata map[string]string `json:"metadata"` // on which all agree
	Notes    []string          `json:"notes"`
}

type metric struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
}

const (
	maxNotes  = 100
	moreNotes = "the inputs have more notes than a store keeps"
)

func describe(s *profile.Shape) description {
	d := description{Default: s.Default, Metadata: s.Metadata, Notes: s.Notes}
	for _, m := range s.Metrics {
		d.Metrics = append(d.Metrics, metric{validText(m.Name), validText(m.Unit)})
	}
	return d
}

// add combines another description with d, and returns the index in d of each of its metrics.
func (d *description) add(other description) ([]int, error) {
	indexes := make([]int, len(other.Metrics))
	first := len(d.Metrics) == 0
	for i, m := range other.Metrics {
		at := slices.IndexFunc(d.Metrics, func(known metric) bool { return known.Name == m.Name })
		if at < 0 {
			at, d.Metrics = len(d.Metrics), append(d.Metrics, m)
		} else if unit := d.Metrics[at].Unit; unit != m.Unit {
			return nil, fmt.Errorf("the metric %q has the unit %q here and %q elsewhere", m.Name, m.Unit, unit)
		}
		indexes[i] = at
		if i == other.Default && (first || profile.Metric(m).Outranks(profile.Metric(d.Metrics[d.Default]))) {
			d.Default = at
		}
	}
	if d.Metadata == nil {
		d.Metadata = map[string]string{}
		maps.Copy(d.Metadata, other.Metadata)
	}
	maps.DeleteFunc(d.Metadata, func(name, value string) bool { return other.Metadata[name] != value })
	for _, note := range other.Notes {
		switch {
		case len(d.Notes) > maxNotes || slices.Contains(d.Notes, note):
		case len(d.Notes) == maxNotes:
			d.Notes = append(d.Notes, moreNotes)
		default:
			d.Notes = append(d.Notes, note)
		}
	}
	return indexes, nil
}

// readManifest also checks that the part is all there.
func readManifest(files fs.FS, part string) (m manifest, err error) {
	text, err := fs.ReadFile(files, path.Join(part, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is incomplete: it has no %s", part, manifestFile)
	} else if err != nil {
		return m, err
	}
	err = json.Unmarshal(text, &m) // sets the version even if other fields have changed their types
	switch {
	case m.Version > version:
		return m, fmt.Errorf("%s is in version %d of the format, and this release reads up to version %d; use a newer one", part, m.Version, version)
	case err != nil:
		return m, fmt.Errorf("%s/%s is damaged: %w", part, manifestFile, err)
	case m.Version < 1:
		return m, fmt.Errorf("%s/%s is damaged: it has no version", part, manifestFile)
	}
	for _, name := range tableFiles {
		switch info, err := fs.Stat(files, path.Join(part, name)); {
		case errors.Is(err, fs.ErrNotExist):
			return m, fmt.Errorf("%s is incomplete: it has no %s", part, name)
		case err != nil:
			return m, err
		case info.Size() != m.Sizes[name]:
			return m, fmt.Errorf("%s is incomplete or damaged: %s has %d bytes, not %d", part, name, info.Size(), m.Sizes[name])
		}
	}
	return m, nil
}
