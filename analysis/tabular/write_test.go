package tabular_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/sdekit/sdekit/analysis/internal/profiletest"
	"github.com/sdekit/sdekit/analysis/tabular"
)

func TestWrite(t *testing.T) {
	p := profiletest.Of(map[string]float64{"=cmd;f,g": -1.5})
	var out bytes.Buffer
	want := `path,location,metric,self,total,unit,host
,rank 0,time,0,-1.5,s,
'=cmd,rank 0,time,0,-1.5,s,
"'=cmd;f,g",rank 0,time,-1.5,-1.5,s,
`
	if err := tabular.WriteCSV(&out, p); err != nil || out.String() != want {
		t.Errorf("got %s, %v", &out, err)
	}
	out.Reset()
	if err := tabular.WriteJSON(&out, p); err != nil {
		t.Fatal(err)
	}
	var rows []map[string]any
	if err := json.Unmarshal(out.Bytes(), &rows); err != nil || len(rows) != 3 || rows[2]["path"] != "=cmd;f,g" || rows[2]["self"] != -1.5 {
		t.Errorf("got %s, %v", &out, err)
	}
}
