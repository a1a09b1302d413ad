package instrument

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/instrument/internal/hooks"
	"github.com/sdekit/sdekit/internal/goargs"
)

// prepare writes the overlay.
func (b *build) prepare() error {
	if b.verb == "run" && b.has("exec") {
		return errors.New("-exec is not supported; use sdectl build, and start the program yourself")
	}
	if b.covers() && (b.verb != "test" || len(b.Instrument) > 0) {
		return errors.New("the go command's coverage ignores overlays, so it works only in tests with no package instrumented")
	}
	if err := b.readOverlay(); err != nil {
		return err
	}
	targets, usesSdekit, err := b.listTargets()
	if err != nil {
		return err
	}
	if b.goroot, err = extendedGoroot(b.env.GOROOT, b.env.GOVERSION); err != nil {
		return fmt.Errorf("caching the measuring packages: %w", err)
	}
	std, err := hooks.Std(b.goroot)
	if err != nil {
		return err
	}
	maps.Copy(b.overlay.ours, std)
	b.sde, b.starter = stdPrefix+"sde", stdStarter
	if usesSdekit {
		if err := b.useModulesSdekit(); err != nil {
			return err
		}
	}
	if err := b.addRegions(); err != nil {
		return err
	}
	for _, p := range targets {
		if err := b.addStarter(p); err != nil {
			return err
		}
	}
	b.args, _ = goargs.Take(b.args, "overlay")
	return b.overlay.write(b.overlayFile())
}

func (b *build) has(flag string) bool {
	return slices.ContainsFunc(b.args, func(arg goargs.Arg) bool { return arg.Name == flag })
}

func (b *build) covers() bool {
	return slices.ContainsFunc(b.flags(), func(arg goargs.Arg) bool {
		return slices.Contains([]string{"cover", "covermode", "coverpkg", "coverprofile"}, arg.Name) && arg.Value != "false"
	})
}

// listTargets returns the packages that become binaries, and whether any imports sdekit.
func (b *build) listTargets() (targets []*goPackage, usesSdekit bool, err error) {
	patterns := goargs.Words(b.args, goargs.Package)
	if b.verb == "run" && len(patterns) == 0 {
		return nil, false, errors.New("name a package to run, such as . or ./cmd/app")
	}
	for _, pattern := range patterns {
		if strings.Contains(pattern, "@") && !exists(b.resolve(pattern)) {
			return nil, false, fmt.Errorf("%s would be built in the module cache, which the go command's overlays cannot reach; use a copy of its source", pattern)
		}
	}
	packages, err := b.list(append([]string{"-deps", fmt.Sprint("-test=", b.verb == "test"), "--"}, patterns...)...)
	if err != nil {
		return nil, false, err
	}
	for _, p := range packages {
		usesSdekit = usesSdekit || strings.HasPrefix(p.ImportPath, modulePrefix)
		switch {
		case p.DepOnly || p.ForTest != "":
		case b.verb == "run" && p.Error != nil:
			return nil, false, errors.New(p.Error.Err)
		case b.verb == "test" && len(p.TestGoFiles)+len(p.XTestGoFiles) > 0, b.verb != "test" && p.Name == "main":
			if err := b.checkReach(p); err != nil {
				return nil, false, err
			}
			targets = append(targets, p)
		}
	}
	if b.verb == "run" && len(targets) != 1 {
		return nil, false, fmt.Errorf("%s names %d main packages, and one is needed", strings.Join(patterns, " "), len(targets))
	}
	return targets, usesSdekit, nil
}

// addStarter makes a package's binary import the package that starts the agent.
func (b *build) addStarter(p *goPackage) error {
	if b.verb == "test" {
		// In the external test package, the import can close no cycle.
		path := filepath.Join(p.Dir, "sdekit_start_test.go")
		b.overlay.ours[path] = fmt.Appendf(nil, "package %s_test\n\nimport _ %q\n", p.Name, b.starter)
		b.nameFile(p, path)
		return nil
	}
	files, err := b.overlay.sources(p)
	if err != nil {
		return err
	}
	for path, source := range files {
		if declaresMain(source) {
			if b.overlay.ours[path], err = hooks.WrapMain(path, source, b.starter); err != nil {
				return err
			}
		}
	}
	return nil
}

// nameFile adds a new file to a package that the command line gives as a list of files.
func (b *build) nameFile(p *goPackage, path string) {
	if p.ImportPath != "command-line-arguments" {
		return
	}
	first := slices.IndexFunc(b.args, func(arg goargs.Arg) bool { return arg.Kind == goargs.Package })
	dir, _ := filepath.Split(b.args[first].Words[0]) // the go command wants one spelling of it
	b.args = slices.Insert(b.args, first+1, goargs.Arg{Kind: goargs.Package, Words: []string{dir + filepath.Base(path)}})
}

// declaresMain is false of a file with syntax errors, which the compiler then reports.
func declaresMain(source []byte) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	return err == nil && slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		f, ok := decl.(*ast.FuncDecl)
		return ok && f.Recv == nil && f.Name.Name == "main"
	})
}
