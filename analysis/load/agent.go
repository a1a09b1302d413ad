package load

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// markIfUnfinished goes by the totals.json beside a profile, which only some settings of the agent write.
func (o *Opened) markIfUnfinished(path string) {
	if !slices.Contains(recorded, filepath.Base(path)) {
		return
	}
	totals := struct{ Complete bool }{true}
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "totals.json"))
	if json.Unmarshal(text, &totals) == nil && !totals.Complete {
		noted := &relocated{o.Source, *o.Shape()}
		noted.shape.Notes = append(slices.Clip(noted.shape.Notes), filepath.Dir(path)+": the process is running or ended without Stop, so its last moments are missing")
		o.Source, o.Incomplete = noted, true
	}
}
