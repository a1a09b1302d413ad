package record

import (
	"errors"
	"path/filepath"

	"github.com/sdekit/sdekit/internal/draft"
	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/papi/command"
	"github.com/sdekit/sdekit/sampler"
)

// fromOutside samples perf events while run runs.
func fromOutside(options Options, run func() (command.Result, error)) (result Result, err error) {
	sources, err := sampler.ParseSources(options.events())
	if err != nil {
		return result, err
	}
	scope := papi.Children
	if options.PID != 0 {
		scope = papi.PID(options.PID)
	}
	s, err := sampler.Start(append(sources, sampler.Scope(scope))...)
	if err != nil {
		return result, err
	}
	defer func() { _ = s.Stop() }() // for the early returns

	// A folder that cannot be written should show before the run, not after it.
	path := filepath.Join(options.Dir, FileName)
	file, err := draft.Create(path)
	if err != nil {
		return result, err
	}
	defer file.Discard()

	result.Result, err = run()
	if err = errors.Join(err, s.Stop()); len(result.Runs) == 0 {
		return result, err
	}
	result.Path, result.Profile = path, s.Profile()
	saveErr := result.Profile.Write(file)
	if saveErr == nil {
		saveErr = file.Commit()
	}
	if saveErr == nil {
		result.Paths, result.Notes = []string{path}, result.Profile.Comments
	}
	return result, errors.Join(err, saveErr)
}
