package load_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sdekit/sdekit/analysis/load"
)

func TestAKilledProcessMakesItsRunIncomplete(t *testing.T) {
	run := t.TempDir()
	for name, complete := range map[string]bool{"stopped": true, "killed": false} {
		err := os.CopyFS(filepath.Join(run, name), fstest.MapFS{
			"profile.pb.gz": {Data: []byte("main;work 3\n")},
			"totals.json":   {Data: fmt.Appendf(nil, `{"complete": %v}`, complete)},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for path, incomplete := range map[string]bool{"stopped": false, "killed": true, ".": true} {
		p, err := load.Profile(filepath.Join(run, path))
		if err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(p.Shape().Notes, "\n"); p.Incomplete != incomplete || strings.Contains(notes, "killed: ") != incomplete {
			t.Errorf("%s: incomplete is %v, with the notes %q", path, p.Incomplete, notes)
		}
	}
}
