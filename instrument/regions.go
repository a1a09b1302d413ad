package instrument

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/sdekit/sdekit"
	"github.com/sdekit/sdekit/instrument/internal/rewrite"
	"github.com/sdekit/sdekit/internal/goargs"
)

// addRegions overlays the packages that Options.Instrument names.
func (b *build) addRegions() error {
	filter, err := b.readFilter()
	if err != nil {
		return err
	}
	chosen := map[string]*goPackage{}
	for _, pattern := range b.Instrument {
		packages, err := b.listInstrumented(pattern)
		if err != nil {
			return fmt.Errorf("cannot instrument %s: %w", pattern, err)
		}
		for _, p := range packages {
			if !isMeasuring(p) {
				chosen[p.Dir] = p
			}
		}
	}
	for _, p := range chosen {
		if err := b.rewritePackage(p, filter); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) readFilter() (*rewrite.Filter, error) {
	if b.Filter == "" {
		return nil, nil
	}
	if len(b.Instrument) == 0 {
		return nil, errors.New("a filter needs packages to instrument")
	}
	text, err := os.ReadFile(b.Filter)
	if err != nil {
		return nil, err
	}
	filter, err := rewrite.ParseFilter(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.Filter, err)
	}
	return filter, nil
}

func (b *build) listInstrumented(pattern string) ([]*goPackage, error) {
	packages, err := b.list("--", pattern)
	if err != nil {
		return nil, err
	}
	if len(packages) == 0 {
		return nil, errors.New("it matches no package")
	}
	// A program that is given as files is made of those, whatever else their folder holds.
	if files := goargs.Words(b.args, goargs.Package); len(files) > 0 && strings.HasSuffix(files[0], ".go") {
		named, err := b.list(append([]string{"--"}, files...)...)
		if err != nil {
			return nil, err
		}
		for i, p := range packages {
			if len(named) == 1 && (p.Dir == named[0].Dir || b.resolve(p.ImportPath) == named[0].Dir) {
				packages[i] = named[0]
			}
		}
	}
	for _, p := range packages {
		if p.Error != nil {
			return nil, errors.New(p.Error.Err)
		}
		if err := b.checkReach(p); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

// isMeasuring recognises the packages that regions are made of, and so cannot have any.
func isMeasuring(p *goPackage) bool {
	dir, ours := strings.CutPrefix(p.ImportPath, modulePrefix)
	files, _ := fs.Glob(sdekit.Sources, dir+"/*.go") // an import path is a valid pattern
	return ours && len(files) > 0
}

func (b *build) rewritePackage(p *goPackage, filter *rewrite.Filter) error {
	files, err := b.overlay.sources(p)
	if err != nil || len(files) == 0 {
		return err
	}
	changed, err := rewrite.Package(p.ImportPath, b.sde, files, filter)
	if err != nil {
		return err
	}
	for path, source := range changed {
		b.overlay.ours[path] = source
		if _, old := files[path]; !old {
			b.nameFile(p, path)
		}
	}
	return nil
}
