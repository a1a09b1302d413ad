//go:build !sdeoff

package papi_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sde"
)

// An idleDatabase opens connections that can do nothing.
type idleDatabase struct{}

func (d idleDatabase) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (idleDatabase) Driver() driver.Driver                          { return nil }
func (idleDatabase) Prepare(string) (driver.Stmt, error)            { return nil, errors.ErrUnsupported }
func (idleDatabase) Begin() (driver.Tx, error)                      { return nil, errors.ErrUnsupported }
func (idleDatabase) Close() error                                   { return nil }

func TestStructAdoptsDBStats(t *testing.T) {
	lib, p := newLibrary(t)
	db := sql.OpenDB(idleDatabase{})
	defer db.Close()
	db.SetMaxOpenConns(1)
	sde.Struct(lib, "pool", db.Stats, sde.Totals("WaitCount", "WaitDuration"))
	conn, err := db.Conn(t.Context())
	must(t, err)
	defer conn.Close()
	waitInVain := func() {
		for before := db.Stats().WaitCount; db.Stats().WaitCount == before; {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			_ = db.PingContext(ctx) // the only connection is taken
			cancel()
		}
	}
	waitInVain()
	set := startSet(t, papi.Process, under(p+"pool.", "InUse", "Idle", "WaitCount", "WaitDuration")...)
	before := db.Stats().WaitDuration
	waitInVain()
	wantWithin(t, read(t, set), 1e-12, 1, 0, 1, (db.Stats().WaitDuration - before).Seconds())
	if e := papi.Events(p + "pool.WaitDuration")[0]; e.Unit != "s" || e.Kind != papi.Cumulative {
		t.Errorf("got %+v", e)
	}
}

func TestStructFindsNestedEmbeddedAndAtomicFields(t *testing.T) {
	type embedded struct{ Promoted, Shadowed int8 }
	type stats struct {
		embedded
		Shadowed uint16
		IO       struct{ Reads, Writes atomic.Int64 }
		Ratio    float32
		Name     string
		Since    time.Time
		Flag     atomic.Bool
		Pointer  *int
		private  int
	}
	lib, p := newLibrary(t)
	s, calls := &stats{embedded: embedded{-1, 2}, Shadowed: 3, Ratio: 0.5, private: 1}, 0
	s.IO.Reads.Store(100)
	sde.Struct(lib, "s", func() *stats { calls++; return s }, sde.Totals("IO"))
	var names []string
	for _, e := range papi.Events(p + "*") {
		names = append(names, strings.TrimPrefix(e.Name, p))
	}
	if want := under("s.", "IO.Reads", "IO.Writes", "Promoted", "Ratio", "Shadowed", "embedded.Shadowed"); !slices.Equal(names, want) {
		t.Fatalf("got %q, want %q", names, want)
	}
	set := startSet(t, papi.Process, under(p, names...)...)
	s.IO.Reads.Add(4)
	s.IO.Writes.Add(5)
	calls = 0
	if wantFloats(t, read(t, set), 4, 5, -1, 0.5, 3, 2); calls != 1 {
		t.Errorf("one reading made %d calls", calls)
	}
	s = nil
	wantFailure(t, read(t, set)[0].Err(), "returned nil")
}

func TestBadStructsAreRefused(t *testing.T) {
	_, p := newLibrary(t)
	lib := sibling(t, p)
	sde.Struct(lib, "a", time.Now)
	sde.Struct(lib, "b", func() int { return 0 })
	sde.Struct(lib, "c", func() (s sql.DBStats) { return s }, sde.Totals("Waits"))
	sde.Struct[sql.DBStats](lib, "d", nil)
	for _, words := range []string{"time.Time has no exported number", "int has no exported number", `"Waits"`, "is nil"} {
		wantFailure(t, lib.Err(), words)
	}
	if events := papi.Events(p + "*"); len(events) > 0 {
		t.Errorf("got %+v", events)
	}
}
