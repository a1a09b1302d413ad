package otf2

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

const (
	eventChunkSize      = 256 << 10
	definitionChunkSize = 4 << 20
	chunkHeaderSize     = 18
)

// fileEnd closes every file of an archive.
var fileEnd = []byte{endOfFile, 1}

// isForeign reports whether there is a file with something in it that no archive's begins with.
func isForeign(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	defer f.Close()
	var head [2]byte
	_, err = io.ReadFull(f, head[:])
	return !errors.Is(err, io.EOF) && head != [...]byte{chunkHeader, littleEndian}
}

// A chunkedFile is open only while it is being written to, since a trace may
// have more locations than a process may have descriptors.
type chunkedFile struct {
	path      string
	chunkSize int

	chunk          int64  // the offset of the one being filled
	saved          int    // how much of its body is in the file
	unsaved        []byte // the rest of its body
	events, before uint64 // in all, and in earlier chunks
}

func (c *chunkedFile) fits(size int) bool {
	return chunkHeaderSize+c.saved+len(c.unsaved)+size+len(fileEnd) < c.chunkSize
}

// nextChunk pads the present chunk and begins another.
func (c *chunkedFile) nextChunk() error {
	c.unsaved = append(c.unsaved, endOfChunk)
	c.unsaved = append(c.unsaved, make([]byte, c.chunkSize-chunkHeaderSize-c.saved-len(c.unsaved))...)
	err := c.save()
	c.chunk, c.saved, c.before = c.chunk+int64(c.chunkSize), 0, c.events
	return err
}

func (c *chunkedFile) finish() error {
	c.unsaved = append(c.unsaved, fileEnd...)
	return c.save()
}

// save writes what is in memory, and brings the chunk's header up to date.
func (c *chunkedFile) save() error {
	flags := os.O_WRONLY | os.O_CREATE
	if c.chunk == 0 && c.saved == 0 {
		flags |= os.O_TRUNC
	}
	f, err := os.OpenFile(c.path, flags, 0o666)
	if err != nil {
		return err
	}
	le := binary.LittleEndian
	_, headerErr := f.WriteAt(le.AppendUint64(le.AppendUint64([]byte{chunkHeader, littleEndian}, c.before+1), c.events), c.chunk)
	_, bodyErr := f.WriteAt(c.unsaved, c.chunk+int64(chunkHeaderSize+c.saved))
	c.saved, c.unsaved = c.saved+len(c.unsaved), nil
	return cmp.Or(headerErr, bodyErr, f.Close())
}
