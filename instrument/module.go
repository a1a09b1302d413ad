package instrument

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	vendored := b.flag("mod") == "vendor" || b.flag("mod") == "" && exists(filepath.Join(dir, "vendor"))
	if inWorkspace || vendored {
		err = b.checkAgent()
	} else {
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
	for _, extension := range []string{".mod", ".sum"} {
		text, err := b.overlay.readFile(original + extension)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.WriteFile(filepath.Join(b.scratch, "go"+extension), text, 0o666); err != nil {
			return err
		}
	}
	modfile := "-modfile=" + filepath.Join(b.scratch, "go.mod")
	b.args, _ = goargs.Take(b.args, "modfile")
	b.args = append(goargs.Parse("build", []string{modfile}, nil), b.args...)
	if err := b.overlay.write(b.overlayFile()); err != nil {
		return err
	}
	_, err := outputOf(b.goCommand("list", "-mod=mod", modfile, "-deps", b.starter))
	return err
}
