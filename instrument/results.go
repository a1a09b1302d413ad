package instrument

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sdekit/sdekit/agent/remote"
)

const totalsFile = "totals.json"

var resultFiles = []string{remote.ProfileFile, "regions.pb.gz", remote.TraceFile, totalsFile}

// A Process is what one process left. Apart from Dir and Files, it is read from totals.json.
type Process struct {
	Dir   string   `json:"-"`
	Files []string `json:"-"` // names in Dir

	Program  string
	PID      int
	Start    time.Time
	Complete bool // false if it ended before it could write its last results
	Events   []Total
}

// A Total is an event's value over a process's life.
type Total struct {
	Event        string
	Value        json.Number // empty if there is none
	Marks, Error string
}

// measure runs cmd with the agent's settings, and gathers the results. Those of an
// earlier run stay until there are new ones.
func (b *build) measure(cmd *exec.Cmd) (result Result, err error) {
	output := cmp.Or(b.Output, "sde-output")
	if err := os.MkdirAll(output, 0o777); err != nil {
		return result, err
	}
	staging, err := os.MkdirTemp(output, ".running-")
	if err != nil {
		return result, err
	}
	if staging, err = filepath.Abs(staging); err != nil {
		return result, err
	}
	cmd.Dir, cmd.Stdin = b.Dir, b.Stdin
	cmd.Env = append(cmd.Environ(), "SDE_OUTPUT="+staging, "SDE_SAMPLE="+cmp.Or(b.Sample, "cpu-clock@1000Hz"),
		"SDE_EVENTS="+cmp.Or(b.Totals, "sde:::*"), fmt.Sprint("SDE_TRACE=", b.Trace))
	result.Built = true
	result.Result, err = b.execute(cmd)
	processes, gatherErr := gather(staging, output)
	result.Processes = processes
	return result, errors.Join(err, gatherErr)
}

// gather moves the processes' folders to output, or the files of the only one.
func gather(staging, output string) (processes []Process, err error) {
	folders, err := os.ReadDir(staging)
	if err != nil {
		return nil, err
	}
	if len(folders) > 0 {
		if err := removeResults(output); err != nil {
			return nil, fmt.Errorf("the results are left in %s: %w", staging, err)
		}
	}
	for _, folder := range folders {
		from, to := filepath.Join(staging, folder.Name()), output
		if len(folders) > 1 {
			to = filepath.Join(output, folder.Name())
			err = os.Rename(from, to)
		} else {
			err = eachResult(from, func(name string) error { return os.Rename(filepath.Join(from, name), filepath.Join(to, name)) })
		}
		if err != nil {
			return processes, err
		}
		processes = append(processes, readProcess(to))
	}
	slices.SortStableFunc(processes, func(a, b Process) int { return a.Start.Compare(b.Start) })
	return processes, os.RemoveAll(staging)
}

// eachResult calls do with the name of each of the agent's files in dir.
func eachResult(dir string, do func(name string) error) (err error) {
	for _, name := range resultFiles {
		if exists(filepath.Join(dir, name)) {
			err = errors.Join(err, do(name))
		}
	}
	return err
}

// readProcess gives an incomplete process if it has no totals.
func readProcess(dir string) Process {
	p := Process{Dir: dir}
	p.Files = slices.DeleteFunc(slices.Clone(resultFiles), func(name string) bool { return !exists(filepath.Join(dir, name)) })
	if text, err := os.ReadFile(filepath.Join(dir, totalsFile)); err != nil || json.Unmarshal(text, &p) != nil {
		p.Complete = false
	}
	return p
}

// removeResults removes an earlier run's files, which would be read as part of this
// one. A folder is a process's if it is named after the id in its totals.
func removeResults(output string) error {
	entries, err := os.ReadDir(output)
	if err != nil {
		return err
	}
	remove := func(dir string) error {
		return eachResult(dir, func(name string) error { return os.Remove(filepath.Join(dir, name)) })
	}
	for _, entry := range entries {
		dir := filepath.Join(output, entry.Name())
		if p := readProcess(dir); !entry.IsDir() || p.PID == 0 || !strings.HasSuffix(dir, fmt.Sprint("-", p.PID)) {
			continue
		}
		if err := remove(dir); err != nil {
			return err
		}
		if err := os.Remove(dir); err != nil && !errors.Is(err, fs.ErrExist) { // it may hold the user's files too
			return err
		}
	}
	return remove(output)
}
