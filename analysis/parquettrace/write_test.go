package parquettrace

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sdekit/sdekit/analysis/internal/tracetest"
)

func TestEveryKindOfEvent(t *testing.T) {
	var file bytes.Buffer
	if err := Write(&file, tracetest.EveryKind()); err != nil {
		t.Fatal(err)
	}
	rows, err := parquet.Read[row](bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil || len(rows) != 12 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	const worker = "rank 0 thread 7 worker 3"
	for i, want := range map[int]row{
		4:  {Time: 3000, Place: worker, Depth: 1, Kind: "send", Name: "lib::task{k=v}", Role: "flow", ID: -1, Size: 64},
		7:  {Time: 5500, Location: 2, Place: "rank 1", Process: 1, Kind: "value", Name: "level"},
		8:  {Time: 6000, Location: 2, Place: "rank 1", Process: 1, Kind: "value", Name: "level", Value: new(-3.0), Inexact: true},
		9:  {Time: 7000, Place: worker, Depth: 1, Kind: "sample", Name: "level", Stack: "main;leaf", Value: new(0.5)},
		11: {Time: 9000, Place: worker, Kind: "leave", Name: "lib::</script>\"\\\n\x00\uFFFD", Role: "work", Inferred: true},
	} {
		if !reflect.DeepEqual(rows[i], want) {
			t.Errorf("row %d is %+v\nwant %+v", i, rows[i], want)
		}
	}
}
