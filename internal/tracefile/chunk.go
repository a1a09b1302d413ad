// Package tracefile encodes and decodes the pieces of an .sdetrace file, which
// docs/trace-format.md specifies.
package tracefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Magic begins every trace. A transfer that strips high bits or converts line ends spoils it.
const Magic = "\x89SDETRACE\r\n\x00"

// The format's version. A reader takes any minor version of its own major one.
const (
	major = 1
	minor = 1
)

// Sizes in bytes, and the limits that a reader enforces.
const (
	FileHeaderSize = len(Magic) + 8
	HeaderSize     = 44
	MaxPart        = 4 << 20 // of a chunk's summary, and of its body
	MaxText        = 4096
	MaxLabels      = 64
	MaxDepth       = 1 << 17
	MaxTicks       = 1<<62 - 1
)

// ErrDamaged is the cause of every error about bytes that no writer would produce.
var ErrDamaged = errors.New("damaged")

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// seal fills the last four bytes of a header with the checksum of the others.
func seal(header []byte) {
	end := len(header) - 4
	le.PutUint32(header[end:], checksum(header[:end]))
}

func sealed(header []byte) bool {
	end := len(header) - 4
	return le.Uint32(header[end:]) == checksum(header[:end])
}

// FileHeader returns the bytes that come before the first chunk.
func FileHeader() []byte {
	header := append(le.AppendUint16(le.AppendUint16([]byte(Magic), major), minor), 0, 0, 0, 0)
	seal(header)
	return header
}

// CheckFileHeader says why a file that begins with these bytes cannot be read, if so.
func CheckFileHeader(header []byte) error {
	switch {
	case !bytes.HasPrefix(header, []byte(Magic)[:min(len(Magic), len(header))]):
		return errors.New("not an sdetrace file")
	case len(header) < FileHeaderSize:
		return errors.New("cut off inside its header")
	case !sealed(header[:FileHeaderSize]):
		return fmt.Errorf("its header is %w", ErrDamaged)
	}
	if version := le.Uint16(header[len(Magic):]); version != major {
		return fmt.Errorf("written in version %d of the format; this program reads version %d", version, major)
	}
	return nil
}

// A ChunkKind says what a chunk's body holds.
type ChunkKind uint16

const (
	DefinitionsChunk ChunkKind = 1
	EventsChunk      ChunkKind = 2
)

// Essential marks a chunk that a reader must understand. Others of unknown kinds are skipped.
const Essential = 1

// A Header precedes a chunk's summary and body.
type Header struct {
	Kind                  ChunkKind
	Flags                 uint16
	SummarySize, BodySize uint32
	Records               uint32 // that have a time
	Start, End            int64  // of the first and the last of those, in ticks
	summarySum, bodySum   uint32
}

// Size returns the length of the whole chunk.
func (h *Header) Size() int { return HeaderSize + int(h.SummarySize) + int(h.BodySize) }

// AppendChunk appends a chunk with h's kind, flags, count and times.
func AppendChunk(out []byte, h Header, summary, body []byte) []byte {
	start := len(out)
	out = le.AppendUint16(le.AppendUint16(out, uint16(h.Kind)), h.Flags)
	out = le.AppendUint32(le.AppendUint32(out, uint32(len(summary))), uint32(len(body)))
	out = le.AppendUint32(out, h.Records)
	out = le.AppendUint64(le.AppendUint64(out, uint64(h.Start)), uint64(h.End))
	out = le.AppendUint32(le.AppendUint32(out, checksum(summary)), checksum(body))
	out = append(out, 0, 0, 0, 0)
	seal(out[start:])
	return append(append(out, summary...), body...)
}

// ParseHeader decodes [HeaderSize] bytes.
func ParseHeader(data []byte) (Header, error) {
	h := Header{
		Kind: ChunkKind(le.Uint16(data)), Flags: le.Uint16(data[2:]),
		SummarySize: le.Uint32(data[4:]), BodySize: le.Uint32(data[8:]), Records: le.Uint32(data[12:]),
		Start: int64(le.Uint64(data[16:])), End: int64(le.Uint64(data[24:])),
		summarySum: le.Uint32(data[32:]), bodySum: le.Uint32(data[36:]),
	}
	if !sealed(data[:HeaderSize]) || max(h.SummarySize, h.BodySize) > MaxPart || h.Start < 0 || h.End < h.Start || h.End > MaxTicks {
		return Header{}, ErrDamaged
	}
	return h, nil
}

// Check verifies what follows the header: the summary, and the body unless it is left off.
func (h *Header) Check(parts []byte) error {
	summary, body := parts[:h.SummarySize], parts[h.SummarySize:]
	if checksum(summary) != h.summarySum || len(body) > 0 && checksum(body) != h.bodySum {
		return ErrDamaged
	}
	return nil
}
