//go:build !sdeoff

package exporttest

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sde"
)

// awkward maps label values to how they must arrive.
var awkward = map[string]string{
	`say "hi" \ {x}`: `say "hi" \ {x}`, "two\nlines": "two\nlines", "缓存 кэш": "缓存 кэш",
	"a\xff": "a\uFFFDff", "a\xfe": "a\uFFFDfe", "a\uFFFDff": "a\uFFFD\uFFFDff",
}

const hits = 1<<53 - 1

var runs atomic.Int32

// A shop is a library with every kind of event, and names that are traps.
type shop struct {
	name    string
	waits   []float64 // sorted
	waitSum float64
}

func openShop(t *testing.T) shop {
	s := shop{name: fmt.Sprint("shop", runs.Add(1))}
	lib := sde.NewLibrary(s.name, sde.Label("instance", "one"))
	t.Cleanup(func() { lib.Close() })
	lib.Counter("hits", sde.Help("With a \"quote\",\na line and \xff.")).Add(hits)
	lib.FloatCounter("busy", sde.Unit("s")).Add(0.125)
	lib.Gauge("depth").Set(-2.5)
	lib.Counter("x.y").Add(1)
	lib.Counter("x_y").Add(2)
	lib.Group("both", sde.Sum, "x.y", "x_y")
	lib.Counter("命中:\"x\"\n\xff").Add(4)
	lib.Gauge("wait.seconds.count").Set(5)
	sde.Struct(lib, "pool", func() struct{ WaitCount, InUse int } { return struct{ WaitCount, InUse int }{6, 7} })
	sde.Func(lib, "broken", func() int { panic("broken") }, sde.Instant)
	sde.NewCountingSet[string](lib, "items").Insert("tea")
	byText := lib.CounterVec("texts", []string{"text"})
	for text := range awkward {
		byText.With(text).Inc()
	}
	wait, random := lib.Recorder("wait", sde.Unit("s")), rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		// Multiples of a power of two add up exactly in any order.
		x := math.Round(math.Exp(random.NormFloat64()-6)*0x1p30) / 0x1p30
		wait.Record(x)
		s.waits, s.waitSum = append(s.waits, x), s.waitSum+x
	}
	slices.Sort(s.waits)
	if err := lib.Err(); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s shop) events() string { return "sde:::" + s.name + "::*" }

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// startServer runs a program until the test ends, in a new folder that has the file config.yml.
func startServer(t *testing.T, config, program string, args ...string) (folder string) {
	var log bytes.Buffer
	server := exec.Command(testenv.Tool(t, program), args...)
	server.Dir, server.Stdout, server.Stderr = t.TempDir(), &log, &log
	if err := os.WriteFile(filepath.Join(server.Dir, "config.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = server.Process.Kill(), server.Wait()
		if t.Failed() {
			t.Logf("%s said:\n%s", program, &log)
		}
	})
	return server.Dir
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}
