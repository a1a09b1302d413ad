package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/load"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/store"
	"github.com/sdekit/sdekit/internal/table"
)

func newMerge() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge -o DIR FILE...",
		Short: "Combine profiles in a Parquet store",
		Long: `Merge adds profiles to the store in DIR, and makes the store if there is none.
A folder stands for the profiles in it. An input that the store has already is skipped.
Other commands take a store as they take a file, and read only what they need of it.`,
		Example: `  sdectl merge -o store ranks/                        # every profile in a folder
  sdectl merge -o store --hide-internals mpi run.cubex
  cp -r node1/part-* node2/part-* store/              # stores combine by copying`,
		Args: needProfiles,
	}
	reduction := newReduction(cmd)
	dir := cmd.Flags().StringP("output", "o", "", "the store's folder, `DIR`")
	var options store.MergeOptions
	cmd.Flags().VarP((*limit)(&options.Workers), "jobs", "j", "read N inputs at once (default: one for each CPU)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *dir == "" || *dir == "-" {
			return usageError(cmd, "name the store's folder with -o")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		bar, inputs := newProgress(cmd, "Merging"), 0
		options.Reduce = func(s profile.Source) (profile.Source, error) { return profile.Reduce(s, *reduction) }
		options.Progress = func(done, of int) { inputs = of; bar.set(int64(done), int64(of)) }
		report, err := load.Merge(ctx, *dir, paths, options)
		if bar.end(); err != nil {
			return fmt.Errorf("%w; nothing was merged", err)
		}
		printMergeReport(cmd, report, *dir, inputs)
		return nil
	}
	return cmd
}

func printMergeReport(cmd *cobra.Command, report store.MergeReport, dir string, inputs int) {
	count := func(n int) string { return table.Count(int64(n)) }
	switch n := len(report.Skipped); {
	case n == 1:
		note(cmd, "skipped %s, which was merged already", report.Skipped[0])
	case n > 1:
		note(cmd, "skipped %s inputs that were merged already, such as %s", count(n), report.Skipped[0])
	}
	if report.Part != "" && report.Earlier > 0 {
		note(cmd, "added %s to the %s merged into %s before", count(inputs-len(report.Skipped)), count(report.Earlier), dir)
	}
}
