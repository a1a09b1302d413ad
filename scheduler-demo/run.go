package main

import (
	"flag"
	"fmt"
	"io"
)

// options are those of the default command.
type options struct {
	setup
	exports
}

func defineRun(flags *flag.FlagSet) func(io.Writer) error {
	o := options{setup: defaultSetup()}
	o.setup.addFlags(flags)
	o.exports.addFlags(flags)
	var files outputs
	flags.StringVar(&files.profile, "profile", defaultProfile, "write a profile of CPU time and steals to this `file`, unless it is empty")
	flags.StringVar(&files.trace, "trace", "", "write a trace of the workers to this `file`")
	flags.StringVar(&files.page, "page", defaultPage, "write the profile and a trace as a web page to this `file`, unless it or -profile is empty")
	return func(out io.Writer) error {
		if o.exports != (exports{}) { // its trace would grow for ever
			files.page = ""
		}
		return files.record(out, func() error { return run(out, o) })
	}
}

func run(out io.Writer, o options) error {
	r := newReport(o.workers) // before the workers start, or they would idle while it tries the events
	s, err := o.start(out)
	if err != nil {
		return err
	}
	defer s.Close()

	if o.exports != (exports{}) {
		ctx, stop := interruptible()
		defer stop()
		return o.repeat(ctx, out, func() error { return o.run(s) })
	}
	if err := r.measure(func() error { return o.run(s) }); err != nil {
		return err
	}
	fmt.Fprintf(out, "Result     correct, in %s\n", formatSeconds(r.elapsed.Seconds()))
	return r.print(out)
}
