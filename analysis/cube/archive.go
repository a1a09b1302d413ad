package cube

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	blockSize = 512
	maxMember = 1<<31 - 1 // bytes, also once unzipped
)

// Recognize reports whether a file that begins with these bytes is a tar archive, as a .cubex is. It needs 262.
func Recognize(head []byte) bool { return len(head) >= 262 && string(head[257:262]) == "ustar" }

// unpack returns an archive's files by name. Package tar would expand the holes of
// sparse files, and refuses the wrong checksums that some writers of .cubex leave.
func unpack(r io.Reader) (map[string][]byte, error) {
	members, header := map[string][]byte{}, make([]byte, blockSize)
	field := func(from, to int) string {
		text, _, _ := bytes.Cut(header[from:to], []byte{0})
		return strings.TrimSpace(string(text))
	}
	for {
		if _, err := io.ReadFull(r, header); err != nil {
			return nil, cutOff(err)
		} else if header[0] == 0 {
			_, err = io.Copy(io.Discard, io.LimitReader(r, 1<<20)) // to reach a zipped file's checksum
			return members, cutOff(err)
		}
		name := path.Base(field(0, 100))
		size, err := strconv.ParseUint(field(124, 136), 8, 63)
		if err != nil || !Recognize(header) {
			return nil, errors.New("the archive has a damaged header")
		} else if size > maxMember-blockSize {
			return nil, fmt.Errorf("%s has %d bytes, and the limit is 2 GiB", name, size)
		}
		padded, err := appendFrom(nil, r, (int(size)+blockSize-1)&^(blockSize-1))
		if err != nil {
			return nil, cutOff(err)
		}
		members[name] = padded[:size]
	}
}

// appendFrom reads n bytes. It allocates as they come, because n may be a lie.
func appendFrom(b []byte, r io.Reader, n int) ([]byte, error) {
	for n > 0 {
		have, step := len(b), min(n, max(7*len(b), 1<<16))
		b, n = slices.Grow(b, step)[:have+step], n-step
		if _, err := io.ReadFull(r, b[have:]); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func cutOff(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut off")
	}
	return err
}
