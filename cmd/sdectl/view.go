package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/web"
	"github.com/sdekit/sdekit/internal/draft"
)

func newView() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "view FILE...",
		Short: "Show profiles and traces in the browser",
		Long: `View serves a run's profile and trace on 127.0.0.1 until Ctrl-C, and prints the URL.
With -o it writes one page that needs no server, to attach to a bug report.

Two profiles are an earlier run and a later one: the page shows the second, and the
difference. More are the processes of one run, as are those in one folder.`,
		Example: `  sdectl view cpu.pprof --sources .
  sdectl view before.pprof after.pprof
  sdectl view run.sdetrace -o run.html`,
		Args: needProfiles,
	}
	var options web.Options
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Base, "base", nil, "compare with the earlier run in `FILE`; repeatable")
	flags.StringVar(&options.Sources, "sources", "", "show the source files that the profile names, from the folder `DIR`; -o puts their text in the page")
	target := flags.StringP("output", "o", "", "write the page to `FILE`, and do not serve it")
	port := flags.Uint16("port", 0, "serve on this `PORT` (default: any free one)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if err := checkNotInput(*target, slices.Concat(paths, options.Base)); err != nil {
			return err
		}
		report, err := web.Open(options, paths...)
		if err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, report.Close()) }()
		if *target != "" {
			return draft.Write(*target, report.WriteHTML)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return report.Serve(ctx, *port, func(url string) {
			note(cmd, "open this in a browser; Ctrl-C ends it")
			fmt.Fprintln(cmd.OutOrStdout(), url)
		})
	}
	return cmd
}
