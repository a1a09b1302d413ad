package instrument

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sdekit/sdekit/internal/goargs"
)

// A build is one use of the go command with our additions.
type build struct {
	Options
	verb    string
	args    []goargs.Arg
	env     struct{ GOROOT, GOVERSION, GOMODCACHE, GOMOD, GOWORK, GOFLAGS string }
	scratch string // a temporary folder
	goroot  string // env.GOROOT with our packages added
	gowork  string // a copy of env.GOWORK to use in its place, if any
	overlay overlay

	// The import paths of package sde, and of the one that starts the agent.
	sde, starter string
}

func withBuild(verb string, words []string, options Options, use func(*build) (Result, error)) (result Result, err error) {
	b := &build{Options: options, verb: verb}
	args, dir := goargs.Take(goargs.Parse(verb, words, nil), "C")
	b.args, b.Dir = args, b.resolve(dir)
	if b.Dir, err = filepath.Abs(b.Dir); err != nil {
		return result, err
	}
	if err := b.readEnv(); err != nil {
		return result, err
	}
	if b.scratch, err = os.MkdirTemp("", "sdekit-build-"); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.scratch)) }()
	if err := b.prepare(); err != nil {
		return result, err
	}
	return use(b)
}

// resolve returns a path as the go command will understand it.
func (b *build) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(b.Dir, path)
}

func (b *build) readEnv() error {
	out, err := b.ask("env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOMOD", "GOWORK", "GOFLAGS")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(out, &b.env); err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	return nil
}

// ask returns what the user's go command prints.
func (b *build) ask(args ...string) ([]byte, error) {
	return outputOf(b.command("go", args...))
}

func (b *build) command(goTool string, args ...string) *exec.Cmd {
	cmd := exec.Command(goTool, args...)
	cmd.Dir = b.Dir
	if b.gowork != "" {
		cmd.Env = append(cmd.Environ(), "GOWORK="+b.gowork)
	}
	return cmd
}

// outputOf makes an error of a failed command's own words.
func outputOf(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && len(failure.Stderr) > 0 {
		err = errors.New(string(bytes.TrimSpace(failure.Stderr)))
	}
	return out, err
}

// goCommand returns the go command that sees our packages and the overlay.
func (b *build) goCommand(verb string, args ...string) *exec.Cmd {
	cmd := b.command(filepath.Join(b.env.GOROOT, "bin", "go"), append([]string{verb, "-overlay=" + b.overlayFile()}, args...)...)
	cmd.Env = append(cmd.Environ(), "GOROOT="+b.goroot)
	return cmd
}

func (b *build) overlayFile() string { return filepath.Join(b.scratch, "overlay.json") }

// flags returns the arguments, after those in GOFLAGS.
func (b *build) flags() []goargs.Arg {
	return append(goargs.Parse("build", strings.Fields(b.env.GOFLAGS), nil), b.args...)
}

func (b *build) flag(name string) string {
	_, value := goargs.Take(b.flags(), name)
	return value
}

// A goPackage is what go list says of a package.
type goPackage struct {
	ImportPath, Name, Dir, ForTest               string
	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Standard, DepOnly                            bool
	Error                                        *struct{ Err string }
}

// choosingFlags are those that decide which packages and files make up a build.
var choosingFlags = []string{"tags", "race", "msan", "asan", "mod", "modfile", "overlay"}

// list leaves the faults of single packages in them, since the build reports those best.
func (b *build) list(args ...string) (packages []*goPackage, err error) {
	words := []string{"list", "-e", "-json=ImportPath,Name,Dir,ForTest,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Standard,DepOnly,Error"}
	for _, arg := range b.args {
		if slices.Contains(choosingFlags, arg.Name) {
			words = append(words, arg.Words...)
		}
	}
	out, err := b.ask(append(words, args...)...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(goPackage)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

// checkReach says why an overlay cannot change a package, if it cannot.
func (b *build) checkReach(p *goPackage) error {
	switch {
	case p.Standard:
		return fmt.Errorf("%s is in the standard library, which cannot be instrumented; its functions appear in the profile of a program that calls them", p.ImportPath)
	case b.env.GOMODCACHE != "" && strings.HasPrefix(p.Dir, filepath.Clean(b.env.GOMODCACHE)+string(filepath.Separator)):
		return fmt.Errorf("%s is in the module cache, which the go command's overlays cannot reach; use a copy of it, through go mod vendor, a replace directive or a workspace", p.ImportPath)
	}
	return nil
}
