package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/analysis/blame"
	"github.com/sdekit/sdekit/analysis/profile"
	"github.com/sdekit/sdekit/analysis/trace"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

func newBlame() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "blame TRACE...",
		Short: "Show what the others were running while a location was idle",
		Long: `Blame finds the longest idle spells of the chosen locations, or of all, and shows the
tree of the work that was done elsewhere during them.`,
		Example: `  sdectl blame --locations 'name(worker 2)' run.sdetrace
  sdectl blame --locations gpustream --spells 0 hpctoolkit-database
  sdectl blame --list traces.otf2`,
	}
	in, out := newTraceInput(cmd).withLocations(cmd), newOutput(cmd)
	top, count := newTopRowsUpTo(cmd, out, treeRows), limit(10)
	cmd.Flags().Var(&count, "spells", "take the N longest spells, or all for 0")
	list := cmd.Flags().Bool("list", false, "list the spells, and not the work")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := checkNotInput(out.path, paths); err != nil {
			return err
		}
		return in.read(cmd, paths, func(t *openTrace) error {
			spells, err := blame.Longest(t, t.chosen, int(count))
			switch {
			case err != nil:
				return err
			case len(spells) == 0:
				return errors.New("the trace shows no wait there; a Go program declares its idle regions with sde.Wait")
			case *list:
				return listSpells(cmd, out, t.Definitions(), spells)
			}
			work, err := workDuring(t, spells)
			if err != nil {
				return err
			}
			noteSpells(cmd, t.Definitions(), spells, work.Total[profile.Root])
			return printTree(cmd, out, work, newOutline(work.Tree, work.Total, work.Has, top.count()))
		})
	}
	return cmd
}

func workDuring(first *openTrace, spells []blame.Spell) (*profile.View, error) {
	second, err := first.again()
	if err != nil {
		return nil, err
	}
	defer second.Close()
	p, err := blame.During(second, spells)
	if err != nil {
		return nil, err
	}
	seconds, err := p.Shape().Measure("time")
	if err != nil {
		return nil, err
	}
	return profile.TopDown(p, seconds, nil)
}

func noteSpells(cmd *cobra.Command, defs *trace.Definitions, spells []blame.Spell, work float64) {
	var idle time.Duration
	for _, s := range spells {
		idle += s.Length()
	}
	longest := spells[0]
	note(cmd, "idle spells: %d, of %s in all, during which %.3g other locations worked on average\nthe longest: %s in %s, for %s from %s",
		len(spells), termtext.Seconds(idle.Seconds()), work/idle.Seconds(), defs.Place(longest.Location),
		defs.Regions[longest.Region], termtext.Seconds(longest.Length().Seconds()), termtext.Seconds(longest.Start.Seconds()))
}

func listSpells(cmd *cobra.Command, out *output, defs *trace.Definitions, spells []blame.Spell) error {
	columns := []table.Column{{Name: "seconds", Number: true}, {Name: "start", Number: true}, {Name: "location"}, {Name: "region"}}
	return out.write(cmd, columns, func(t *table.Writer) error {
		for _, s := range spells {
			t.Add(quantity(s.Length().Seconds(), "s"), quantity(s.Start.Seconds(), "s"), defs.Place(s.Location).String(), defs.Regions[s.Region].String())
		}
		return nil
	})
}
