// Package instrument builds, runs and tests Go programs with the agent in them,
// and with their functions as regions if asked, without changing their files.
// It is what sdectl run, test and build call.
package instrument

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/sdekit/sdekit/internal/goargs"
	"github.com/sdekit/sdekit/papi/command"
)

// Options say what to build into a program and what to measure. The zero value
// takes a CPU profile and every software-defined event's totals.
type Options struct {
	// Instrument has patterns, as the go command takes them, of the packages whose
	// functions become regions. Filter names a file that leaves some of them out.
	Instrument []string
	Filter     string

	// Output is the folder for the results; sde-output by default. Sample, Totals
	// and Trace are the agent's SDE_SAMPLE, SDE_EVENTS and SDE_TRACE. [Build]
	// ignores all four, since its binaries obey the environment.
	Output         string
	Sample, Totals string
	Trace          bool

	// Dir is where the go command and the program run, if not here.
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// RelaySignals is as in [command.Options].
	RelaySignals bool
}

// A Result is how the program ended, or the go command if that ran last, and what was measured.
type Result struct {
	command.Result
	Built     bool      // false if the go command failed before [Run] could start the program
	Processes []Process // in the order they started
}

// Build is go build with these arguments. Its binaries run the agent. That the go
// command fails is no error; see the result's Status.
func Build(args []string, options Options) (Result, error) {
	return withBuild("build", args, options, func(b *build) (result Result, err error) {
		result.Result, err = b.execute(b.goCommand("build", goargs.Words(b.args, goargs.Flag, goargs.Package)...))
		result.Built = err == nil && result.Status() == 0
		return result, err
	})
}

// Run is go run with these arguments, but the result has the program's own exit status.
func Run(args []string, options Options) (Result, error) {
	return withBuild("run", args, options, func(b *build) (result Result, err error) {
		bin := filepath.Join(b.scratch, "bin") + string(filepath.Separator)
		words := append([]string{"-o", bin}, goargs.Words(b.args, goargs.Flag, goargs.Package)...)
		if result.Result, err = b.execute(b.goCommand("build", words...)); err != nil || result.Status() != 0 {
			return result, err
		}
		built, err := os.ReadDir(bin)
		if err != nil || len(built) != 1 {
			return result, errors.Join(errors.New("the go command built no program"), err)
		}
		return b.measure(exec.Command(filepath.Join(bin, built[0].Name()), goargs.Words(b.args, goargs.Passed)...))
	})
}

// Test is go test with these arguments. Results never come from its cache, and vet is off.
func Test(args []string, options Options) (Result, error) {
	return withBuild("test", args, options, func(b *build) (Result, error) {
		// Tests that run the go command get the real GOROOT and workspace.
		ours := []string{"-count=1", "-vet=off", fmt.Sprintf(`-exec=env "GOROOT=%s" "GOWORK=%s"`, b.env.GOROOT, os.Getenv("GOWORK"))}
		cmd := b.goCommand("test", slices.Concat(ours, goargs.Words(b.args, goargs.Flag, goargs.Package, goargs.Passed))...)
		if b.has("c") { // nothing runs
			compiled, err := b.execute(cmd)
			return Result{Result: compiled}, err
		}
		return b.measure(cmd)
	})
}

// execute runs cmd with the caller's output streams.
func (b *build) execute(cmd *exec.Cmd) (command.Result, error) {
	cmd.Stdout, cmd.Stderr = b.Stdout, b.Stderr
	options := command.Options{Events: []string{"perf::task-clock?"}, RelaySignals: b.RelaySignals}
	return command.Measure(func() *exec.Cmd { return cmd }, options)
}
