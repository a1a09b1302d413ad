package main

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// replaceFile writes a file whole, or leaves what was there.
func replaceFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(fmt.Sprintf("%s.%d.part", path, os.Getpid()))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
