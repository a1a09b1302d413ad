// Package store keeps profiles of any size as Parquet tables, and reads only the
// slice that is asked for. A store is a folder of parts, which refer to nothing
// outside themselves: copying parts together merges them. docs/store.md defines the format.
package store

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/sdekit/sdekit/analysis/profile"
)

// version is that of the format. It rises when older releases would misread a part.
const version = 1

const (
	partPrefix    = "part-"
	manifestFile  = "part.json"
	valuesFile    = "values.parquet"
	sumsFile      = "sums.parquet"
	contextsFile  = "contexts.parquet"
	locationsFile = "locations.parquet"
	inputsFile    = "inputs.parquet"
)

var tableFiles = []string{valuesFile, sumsFile, contextsFile, locationsFile, inputsFile}

// A valueRow is in a row group of one metric and a run of locations, in the order of context ids.
// All columns but the metric begin their pages at the same rows.
type valueRow struct {
	Metric   string  `parquet:"metric,dict,zstd"`
	Context  int64   `parquet:"context,plain,zstd"`
	Location int64   `parquet:"location,dict,snappy"`
	Self     float64 `parquet:"self,plain,snappy"`
	Total    float64 `parquet:"total,plain,snappy"`
}

// A sumRow is in the row group that has its metric's index in the manifest.
type sumRow struct {
	Metric  string  `parquet:"metric,dict,zstd"`
	Context int64   `parquet:"context,plain,uncompressed"`
	Self    float64 `parquet:"self,plain,snappy"`
	Total   float64 `parquet:"total,plain,snappy"`
}

// A contextRow comes after its parent's. The first is the root's.
type contextRow struct {
	ID        int64  `parquet:"id,plain,uncompressed"`
	Parent    *int64 `parquet:"parent,plain,snappy"`
	Kind      string `parquet:"kind,dict,zstd"`
	Name      string `parquet:"name,dict,zstd"`
	File      string `parquet:"file,dict,zstd"`
	Module    string `parquet:"module,dict,zstd"`
	Line      int32  `parquet:"line,plain,zstd"`
	Function  string `parquet:"function,dict,zstd"`
	Outermost bool   `parquet:"outermost,plain,zstd"`
}

// A locationRow is written for every input that has the location.
type locationRow struct {
	ID         int64  `parquet:"id,plain,uncompressed"`
	Host       string `parquet:"host,dict,zstd"`
	Name       string `parquet:"name,plain,zstd"`
	Rank       *int64 `parquet:"rank,plain,zstd"`
	Thread     *int64 `parquet:"thread,plain,zstd"`
	GPUContext *int64 `parquet:"gpucontext,plain,zstd"`
	GPUStream  *int64 `parquet:"gpustream,plain,zstd"`
}

type inputRow struct {
	Digest   digest `parquet:"digest,plain,uncompressed"`
	Path     string `parquet:"path,plain,zstd"`
	Metadata string `parquet:"metadata,plain,zstd"`
}

// A digest tells an input from all others.
type digest = [16]byte

// A key is the text from which an id is hashed. Changing one changes the format.
type key []byte

func (k key) number(n int64) key { return binary.LittleEndian.AppendUint64(k, uint64(n)) }
func (k key) text(s string) key  { return append(k.number(int64(len(s))), s...) }

func (k key) id() int64 {
	sum := sha256.Sum256(k)
	return int64(binary.LittleEndian.Uint64(sum[:]))
}

func (k key) frame(f profile.Frame) key {
	f = f.Identity()
	return k.text(f.Kind.String()).text(validText(f.Name)).text(validText(f.File)).text(validText(f.Module)).number(int64(f.Line))
}

func (k key) location(l profile.Location) key {
	return k.text(l.Host).text(l.Name).number(l.Rank).number(l.Thread).number(l.GPUContext).number(l.Stream)
}
