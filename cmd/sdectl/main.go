// Sdectl shows what can be measured on this machine, and measures programs.
//
// It holds flags and printing only. Each command has a file, with a function
// that returns it, and a line in newRoot.
package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	_ "github.com/sdekit/sdekit/papi/ebpf" // adds its events
)

func main() { exit(newRoot().ExecuteC()) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "sdectl",
		Short: "See what can be measured here, and measure programs",
		Example: `  sdectl doctor                 # what works on this machine
  sdectl list faults            # find events
  sdectl stat -- gzip -k data   # count a command's events`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newBlame(),
		newConvert(),
		newDoctor(),
		newFlat(),
		newTree(),
		newCallers(),
		newHotPath(),
		newImbalance(),
		newDiff(),
		newInfo(),
		newList(),
		newMerge(),
		newQuery(),
		newScore(),
		newSet(),
		newStat(),
		newRecord(),
		newRun(),
		newGoTest(),
		newGoBuild(),
		newTop(),
		newView(),
		newScaling(),
		newWaits(),
		newCriticalPath(),
		newEfficiency(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	addBuiltIns(root)
	return root
}

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s, %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
