// Package draft writes files that take their names only once they are complete.
package draft

import (
	"bufio"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
)

// A File is written under a hidden name beside its own. An error in writing
// sticks, and Commit returns it.
type File struct {
	*bufio.Writer
	file *os.File
	path string
}

// Create begins the file that is to be at path, and makes its folder if need be.
func Create(path string) (*File, error) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "."+name+"."+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &File{bufio.NewWriterSize(file, 64<<10), file, path}, nil
}

// Commit gives the file its name, in place of any other that has it.
func (f *File) Commit() error {
	if err := f.Flush(); err != nil {
		return err
	}
	if err := f.file.Close(); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), f.path)
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// Write replaces the file at path with what fill writes, or leaves it as it was.
func Write(path string, fill func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := fill(f); err != nil {
		return err
	}
	return f.Commit()
}
