package score

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/instrument/internal/rewrite"
	"github.com/sdekit/sdekit/internal/region"
	"github.com/sdekit/sdekit/papi"
)

const (
	totalsFile  = "totals.json"
	regionsFile = "regions.pb.gz"
)

// A run is what scoring needs of one process's totals.json.
type run struct {
	Seconds  float64
	Complete bool
	Events   []struct {
		Event string
		Value *float64
	}
	Regions []pathTotals

	ownCPU float64 // seconds, from the profile beside it; 0 if unknown
}

type pathTotals struct {
	Path               []string
	Visits, Unfinished int64
	Exclusive          float64
}

func readRuns(root string) (runs []*run, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		r, err := readRun(root)
		return []*run{r}, err
	}
	// The separator has a link to a folder followed.
	err = filepath.WalkDir(root+string(filepath.Separator), func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		r, err := readRun(filepath.Join(folder, totalsFile))
		if errors.Is(err, fs.ErrNotExist) {
			r, err = readRun(filepath.Join(folder, regionsFile))
		}
		if err == nil {
			runs = append(runs, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	if err == nil && len(runs) == 0 {
		err = fmt.Errorf("%s has no %s or %s", root, totalsFile, regionsFile)
	}
	return runs, err
}

func readRun(path string) (*run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r, err := parseRun(data)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as totals of regions: %w", path, err)
	}
	r.ownCPU = ownCPUSeconds(filepath.Join(filepath.Dir(path), profileFile))
	return r, nil
}

func parseRun(data []byte) (*run, error) {
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return parseTree(data)
	}
	r := new(run)
	return r, json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), r)
}

func parseTree(data []byte) (*run, error) {
	p, err := profile.ParseData(data)
	if err != nil {
		return nil, err
	}
	visits, err := p.SampleIndexByName("visits")
	if err != nil {
		return nil, err
	}
	nanoseconds, err := p.SampleIndexByName("time")
	if err != nil {
		return nil, err
	}
	r := &run{Complete: true}
	for _, s := range p.Sample {
		seconds := time.Duration(s.Value[nanoseconds]).Seconds()
		r.Seconds += seconds // the file has no other measure of the run
		if len(s.Location) > 0 && len(s.Location[0].Line) > 0 {
			r.Regions = append(r.Regions, pathTotals{
				Path:   []string{s.Location[0].Line[0].Function.Name},
				Visits: s.Value[visits], Exclusive: seconds,
			})
		}
	}
	return r, nil
}

// functions takes times from the tree of regions, and visits from the functions'
// own counts where the run has them.
func (r *run) functions() map[string]Function {
	functions, calls, folded := map[string]Function{}, r.calls(), false
	for _, p := range r.Regions {
		if len(p.Path) == 0 {
			continue
		}
		name := p.Path[len(p.Path)-1]
		if name == region.Other {
			folded = true
			continue
		}
		f := functions[name]
		f.Visits += p.Visits + p.Unfinished
		f.Timed += p.Visits
		f.Seconds += p.Exclusive
		functions[name] = f
	}
	for name, f := range functions {
		f.Exact, f.manual = r.Complete && !folded, len(calls) > 0
		functions[name] = f
	}
	for name, count := range calls {
		f := functions[name]
		f.Visits, f.Exact, f.manual = count, r.Complete, false
		functions[name] = f
	}
	return functions
}

func (r *run) calls() map[string]int64 {
	calls := map[string]int64{}
	for _, e := range r.Events {
		if e.Value == nil || !strings.HasPrefix(e.Event, "sde:::"+rewrite.CallsLibrary+"::"+rewrite.CallsEvent+"{") {
			continue
		}
		if name, err := papi.ParseName(e.Event); err == nil {
			if i := slices.IndexFunc(name.Labels, func(l papi.Label) bool { return l.Name == rewrite.CallsLabel }); i >= 0 {
				calls[name.Labels[i].Value] += int64(*e.Value)
			}
		}
	}
	return calls
}
