package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/sdekit/sdekit/analysis/web"
)

const defaultPage = "scheduler-demo.html"

// outputs are the files of the default command. An empty one is not written.
type outputs struct{ profile, trace, page string }

// record runs work and writes the outputs.
func (o outputs) record(out io.Writer, work func() error) error {
	if o.profile == "" { // the run is to be timed with nobody listening
		o.page = ""
	}
	if o.page != "" && o.trace == "" {
		scratch, err := os.MkdirTemp("", "scheduler-demo")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		o.trace = filepath.Join(scratch, "workers.sdetrace")
	}
	profile, err := withProfile(out, o.profile, func() error { return traced(o.trace, work) })
	if err != nil || o.page == "" {
		return err
	}
	report, err := web.Open(web.Options{Title: "scheduler-demo"}, profile, o.trace)
	if err != nil {
		return err
	}
	defer report.Close()
	page, err := writeOutput(o.page, defaultPage, report.WriteHTML)
	if err == nil {
		page, err = filepath.Abs(page)
		fmt.Fprintf(out, "Page       %s\n", page)
	}
	return err
}

// writeOutput returns where the file went: the demo should run in a folder that is not its user's.
func writeOutput(path, byDefault string, write func(io.Writer) error) (string, error) {
	file, err := os.Create(path)
	if err != nil && path == byDefault {
		file, err = os.CreateTemp("", "*-"+byDefault)
	}
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(write(file), file.Close())
}
