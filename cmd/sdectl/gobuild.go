package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/instrument"
)

func newGoBuild() *cobra.Command {
	return newGoCommand(instrument.Build, &cobra.Command{
		Use:   "build [flags] [go build's arguments]",
		Short: "Build a Go program with the agent in it, without editing it",
		Long: `Build is go build with the agent built into each program. SDE_EVENTS, SDE_SAMPLE,
SDE_TRACE and SDE_OUTPUT then choose what the program measures, and top, stat and
record can reach it while it runs.`,
		Example: `  sdectl build -o app ./cmd/app && SDE_SAMPLE=cpu-clock ./app
  sdectl build --instrument ./... -o app . && SDE_TRACE=1 ./app`,
	})
}
