package identity

import "testing"

func TestRank(t *testing.T) {
	for _, name := range rankVariables {
		t.Setenv(name, "")
	}
	for _, step := range []struct {
		name, value string
		want        int
	}{
		{"PMI_RANK", "-3", NoRank},
		{"SLURM_PROCID", "0", 0},
		{"OMPI_COMM_WORLD_RANK", "5", 5},
		{"SDE_RANK", "seven", 5},
		{"SDE_RANK", "7", 7},
	} {
		t.Setenv(step.name, step.value)
		if got := Self().Rank; got != step.want {
			t.Errorf("after %s=%s the rank is %d, want %d", step.name, step.value, got, step.want)
		}
	}
}
