package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/sdekit/sdekit/instrument/internal/hooks"
	"github.com/sdekit/sdekit/internal/goargs"
)

const moduleAgent = modulePrefix + "agent"

// useModulesSdekit takes the agent from the sdekit that the program imports, since
// another copy would not see the program's events.
func (b *build) useModulesSdekit() error {
	out, err := b.ask("list", "-m", "-f", "{{.Path}}\t{{.Dir}}")
	if err != nil {
		return err
	}
	first, _, _ := strings.Cut(string(out), "\n") // in a workspace, any module will do
	path, dir, _ := strings.Cut(first, "\t")
	const folder = "_sdekit_start" // the underscore hides it from ./...
	b.sde, b.starter = modulePrefix+"sde", path+"/"+folder
	b.overlay.ours[filepath.Join(dir, folder, "start.go")] = hooks.Starter(moduleAgent)

	inWorkspace := b.env.GOWORK != "" && b.env.GOWORK != "off"
	if inWorkspace {
		dir = filepath.Dir(b.env.GOWORK)
	}
	switch mode := b.flag("mod"); {
	case mode == "vendor", mode == "" && exists(filepath.Join(dir, "vendor", "modules.txt")):
		err = b.checkAgent()
	case inWorkspace:
		err = b.useWorkfileCopy()
	default:
		err = b.useModfileCopy()
	}
	if err != nil {
		return fmt.Errorf("the program imports sdekit, so it needs the agent of the same copy, which cannot be built: %w\n"+
			"Add import _ %q to one of its files, then run go mod tidy, and go mod vendor if it vendors", err, moduleAgent)
	}
	return nil
}

func (b *build) checkAgent() error {
	packages, err := b.list("-deps", moduleAgent)
	for _, p := range packages {
		if p.Error != nil {
			return errors.New(p.Error.Err)
		}
	}
	return err
}

// useModfileCopy lets the go command note the agent's dependencies in copies of
// go.mod and go.sum. sdekit's go.mod has already had its say in their versions.
func (b *build) useModfileCopy() error {
	original := strings.TrimSuffix(b.resolve(cmp.Or(b.flag("modfile"), b.env.GOMOD)), ".mod")
	if err := errors.Join(b.copyToScratch(original+".mod", "go.mod"), b.copyToScratch(original+".sum", "go.sum")); err != nil {
		return err
	}
	flag := "-modfile=" + filepath.Join(b.scratch, "go.mod")
	b.args, _ = goargs.Take(b.args, "modfile")
	b.args = append(goargs.Parse("build", []string{flag}, nil), b.args...)
	if err := b.overlay.write(b.overlayFile()); err != nil {
		return err
	}
	_, err := outputOf(b.goCommand("list", "-mod=mod", flag, "-deps", b.starter))
	return err
}

// useWorkfileCopy keeps the sums of the agent's dependencies out of the user's go.work.sum.
func (b *build) useWorkfileCopy() error {
	text, err := b.overlay.readFile(b.env.GOWORK)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(b.env.GOWORK, text, nil)
	if err != nil {
		return err
	}
	// The copy is elsewhere, so the folders that end its lines must be absolute.
	anchor := func(line *modfile.Line, path string) {
		if !filepath.IsAbs(path) {
			line.Token[len(line.Token)-1] = modfile.AutoQuote(filepath.Join(filepath.Dir(b.env.GOWORK), path))
		}
	}
	for _, use := range work.Use {
		anchor(use.Syntax, use.Path)
	}
	for _, replace := range work.Replace {
		if replace.New.Version == "" {
			anchor(replace.Syntax, replace.New.Path)
		}
	}
	b.gowork = filepath.Join(b.scratch, "go.work")
	if err := errors.Join(os.WriteFile(b.gowork, modfile.Format(work.Syntax), 0o666), b.copyToScratch(b.env.GOWORK+".sum", "go.work.sum")); err != nil {
		return err
	}
	return b.checkAgent()
}

// copyToScratch copies a missing file as an empty one.
func (b *build) copyToScratch(path, name string) error {
	text, err := b.overlay.readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(filepath.Join(b.scratch, name), text, 0o666)
}
