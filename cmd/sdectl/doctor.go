package main

import (
	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/papi/doctor"
)

func newDoctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what can be measured here, and how to enable the rest",
		Long: `Doctor tries each kind of measurement, and gives the cause and the remedy for
any that does not work. Run it as the user, and in the container, that will
measure. It exits with 0 whatever it finds.`,
		Example: `  sdectl doctor
  sdectl doctor --format json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	out := newOutput(cmd)
	columns := []table.Column{
		{Name: "feature"}, {Name: "status"}, {Name: "cause", Only: table.Programs}, {Name: "remedy", Only: table.Programs},
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return out.write(cmd, columns, func(t *table.Writer) error {
			for _, f := range doctor.Check() {
				status := table.Shown{Value: string(f.Status), Text: string(f.Status)}
				if f.Status != doctor.Works {
					status.Text += " " + t.Footnote(advice(f))
				}
				t.Add(f.Feature, status, f.Cause, f.Remedy)
			}
			return nil
		})
	}
	return cmd
}
