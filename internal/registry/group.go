package registry

import (
	"errors"
	"fmt"
	"slices"
)

// maxGroupSize limits a group's members, those of nested groups included.
const maxGroupSize = 10_000

// checkGroup validates a group, and gives it its members' unit and kind.
func (l *Library) checkGroup(group *Spec) error {
	if len(group.Members) == 0 {
		return errors.New("a group needs members")
	}
	budget := maxGroupSize
	if err := l.checkNesting(group.Name, group.Members, &budget); err != nil {
		return err
	}
	if len(slices.Compact(slices.Sorted(slices.Values(group.Members)))) < len(group.Members) {
		return errors.New("a member is named twice")
	}
	group.Cumulative = group.Combine == Sum
	for i, name := range group.Members {
		member := libraries[l.name][name]
		switch {
		case !member.exists():
			return fmt.Errorf("its member %q is not declared; declare members first", name)
		case !member.spec.Form.Scalar():
			return fmt.Errorf("its member %q is a %v, not a single number", name, member.spec.Form)
		case i > 0 && member.spec.Unit != group.Unit:
			return fmt.Errorf("its members have the different units %q and %q", group.Unit, member.spec.Unit)
		}
		group.Unit = member.spec.Unit
		group.Cumulative = group.Cumulative && member.spec.Cumulative
	}
	return nil
}

func (l *Library) checkNesting(group string, members []string, budget *int) error {
	if *budget -= len(members); *budget < 0 {
		return fmt.Errorf("it has more than %d members, with those of nested groups", maxGroupSize)
	}
	for _, name := range members {
		if name == group {
			return errors.New("it would contain itself")
		}
		if member := libraries[l.name][name]; member != nil && member.spec != nil {
			if err := l.checkNesting(group, member.spec.Members, budget); err != nil {
				return err
			}
		}
	}
	return nil
}

// MixesKinds reports whether the view is of a group that is not cumulative though
// some members are. Its value belongs to one interval, and no part of that can be taken from it.
func (v *View) MixesKinds() bool {
	p := v.currentPlan()
	return p.spec != nil && !p.spec.Cumulative && slices.ContainsFunc(p.members, func(member *View) bool {
		spec := member.Spec()
		return spec != nil && spec.Cumulative || member.MixesKinds()
	})
}
