package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/instrument"
)

func newGoTest() *cobra.Command {
	return newGoCommand(instrument.Test, &cobra.Command{
		Use:   "test [-o DIR] [flags] [go test's arguments]",
		Short: "Measure Go tests and benchmarks, without editing them",
		Long: `Test is go test with the agent built into each test binary. The results are as for
run, with a folder for each binary if there are several. Tests always run, whatever
go test has cached, and vet does not.

-o and --trace are sdectl's; -trace FILE, with one dash, is go test's.`,
		Example: `  sdectl test -o run ./... && sdectl flat run
  sdectl test -o run --instrument . -run '^$' -bench Parse`,
	})
}
