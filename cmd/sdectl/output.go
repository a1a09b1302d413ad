package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/internal/table"
)

// An output is where a command's table goes, and in which format.
type output struct {
	format table.Format
	path   string
}

// newOutput gives cmd the flags --format and --output.
func newOutput(cmd *cobra.Command) *output {
	o := &output{format: table.Text}
	o.addFormatFlag(cmd)
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write results to `FILE`, not to standard output")
	return o
}

func (o *output) addFormatFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&o.format, "format", "one of "+strings.Join(table.Formats(), ", "))
	completeFlag(cmd, "format", cobra.FixedCompletions(table.Formats(), cobra.ShellCompDirectiveNoFileComp))
}

// write has fill add the rows of a table. The file is opened first, so that a bad
// path wastes no work. If fill fails, the table is ended only if it has rows.
func (o *output) write(cmd *cobra.Command, columns []table.Column, fill func(*table.Writer) error) (err error) {
	out := cmd.OutOrStdout()
	if o.path != "" && o.path != "-" {
		file, createErr := os.OpenFile(o.path, os.O_WRONLY|os.O_CREATE, 0o666)
		if createErr != nil {
			return createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		out = &replacing{file: file}
	}
	t := table.NewWriter(out, o.format, columns...)
	if err = fill(t); err != nil && t.Len() == 0 {
		return err
	}
	return cmp.Or(err, t.Close())
}

// replacing empties its file at the first write, so that a command which fails
// before it has results leaves earlier ones alone.
type replacing struct {
	file    *os.File
	emptied bool
}

func (r *replacing) Write(p []byte) (int, error) {
	if !r.emptied {
		r.emptied = true
		if info, err := r.file.Stat(); err == nil && info.Mode().IsRegular() {
			if err := r.file.Truncate(0); err != nil {
				return 0, err
			}
		}
	}
	return r.file.Write(p)
}
