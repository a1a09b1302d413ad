package browsertest

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sdekit/sdekit/internal/testenv"
	"github.com/sdekit/sdekit/sde"
	"github.com/sdekit/sdekit/tracer"
)

// loaded waits for what the timeline fetches after its picture.
func (b tab) loaded() tab {
	b.t.Helper()
	b.waitFor(`document.getElementById("timeline").ariaBusy === "false"`)
	if failure := b.texts("#timeline [role=alert]:not([hidden])"); len(failure) > 0 {
		b.t.Fatal("the timeline says: ", failure[0])
	}
	return b
}

// onTimeline returns a point of the screen: a share of the way along the time axis, and so far below the canvas's top.
func (b tab) onTimeline(share, below float64) (x, y float64) {
	box := value[[3]float64](b, `{ const r = document.querySelector("#timeline canvas").getBoundingClientRect(); [r.x, r.y, r.width] }`)
	return box[0] + 170 + share*(box[2]-176), box[1] + below
}

func (b tab) pointAt(share, below float64) []string {
	x, y := b.onTimeline(share, below)
	return b.do(chromedp.MouseEvent("mouseMoved", x, y)).texts("#tip:not([hidden]) div")
}

func (b tab) wantRegionTimes(flat []map[string]string) {
	b.t.Helper()
	shown := value[map[string]string](b, `Object.fromEntries([...document.querySelectorAll("#timeline-regions tr")].map(r => [r.lastChild.textContent, r.dataset.seconds]))`)
	if delete(shown, "(outside regions)"); len(shown) != len(flat) {
		b.t.Errorf("the page has %v, and flat %v", shown, flat)
	}
	for _, row := range flat {
		if !same(shown[row["name"]], row["self"]) {
			b.t.Errorf("%s has %q seconds, and %s in flat", row["name"], shown[row["name"]], row["self"])
		}
	}
}

func (b tab) summedUp() [2]int64 {
	return value[[2]int64](b.loaded(), `{ const d = document.getElementById("timeline-regions").dataset; [+d.from, +d.to] }`)
}

func TestTimelineOfPingPong(t *testing.T) {
	file := testenv.Corpus(t, "otf2/ping-pong/traces.otf2")
	flat, windows := table(t, "flat", file), table(t, "efficiency", "--window", "2ms", file)
	var critical float64
	for _, row := range table(t, "critical-path", file) {
		seconds, err := strconv.ParseFloat(row["seconds"], 64)
		check(t, err)
		critical += seconds
	}
	bothWays(t, "timeline", []string{file}, func(t *testing.T, b tab) {
		whole := b.summedUp()
		b.wantRegionTimes(flat)
		if got := value[string](b, `document.getElementById("timeline-path").dataset.seconds`); !same(got, fmt.Sprint(critical)) {
			t.Errorf("the critical path takes %s s, want %v", got, critical)
		}
		const cells = `[...document.querySelectorAll("#timeline .cell")].map(c => c.style.gridRowStart + ">" + c.style.gridColumnStart + " " + c.dataset.messages + " " + c.dataset.bytes)`
		if got := value[[]string](b, cells); !slices.Equal(got, []string{"2>3 8 4177920", "3>2 8 4177920"}) {
			t.Errorf("the matrix is %q", got)
		}
		if got := b.pointAt(0.5, 50); len(got) < 2 || !strings.HasPrefix(got[0], "MPI_Init") || got[1] != "in int main(int, char**)" {
			t.Errorf("the tooltip is %q", got)
		}
		for _, window := range windows {
			number := func(column string) float64 {
				x, err := strconv.ParseFloat(window[column], 64)
				check(t, err)
				return x
			}
			var want []string
			for _, factor := range []string{"parallel", "load_balance", "serialisation", "transfer"} {
				want = append(want, fmt.Sprintf("%s %.1f%%", strings.ReplaceAll(factor, "_", " "), 100*number(factor)))
			}
			middle := ((number("start")+number("end"))/2*1e9 - float64(whole[0])) / float64(whole[1]-whole[0])
			if got := b.pointAt(middle, 210); len(got) == 0 || !slices.Equal(got[1:], want) {
				t.Errorf("the curves say %q, want %q", got, want)
			}
		}

		wantPart := func(what string, from, to float64) {
			t.Helper()
			got := b.summedUp()
			for i, want := range []float64{from, to} {
				if share := float64(got[i]-whole[0]) / float64(whole[1]-whole[0]); math.Abs(share-want) > 0.002 {
					t.Errorf("after %s, an edge is at %.3f of the run, want %v", what, share, want)
				}
			}
		}
		x, y := b.onTimeline(0.2, 50)
		value[bool](b, fmt.Sprintf(`document.querySelector("#timeline canvas").dispatchEvent(new WheelEvent("wheel", {deltaY: -200, clientX: %v, clientY: %v}))`, x, y))
		b.waitFor(`location.hash.includes("from=")`)
		wantPart("the wheel", 0.1, 0.6)
		b.press("0+")
		wantPart("zooming", 0.25, 0.75)
		if got := value[[]string](b, cells); len(got) > 0 {
			t.Errorf("messages during MPI_Init: %q", got)
		}
		x0, y := b.onTimeline(0.1, 10)
		x1, _ := b.onTimeline(0.5, 10)
		b.do(chromedp.MouseEvent("mousePressed", x0, y, chromedp.ButtonLeft), chromedp.MouseEvent("mouseMoved", x1, y, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", x1, y, chromedp.ButtonLeft))
		wantPart("selecting", 0.3, 0.5)
		part := b.summedUp()
		b.wantRegionTimes([]map[string]string{{"name": "MPI_Init", "self": fmt.Sprint(2 * float64(part[1]-part[0]) / 1e9)}})
		b.do(chromedp.Reload())
		wantPart("reloading", 0.3, 0.5)
		b.press("++++++++++++") // beyond the single file's detail
		if got := b.pointAt(0.5, 50); len(got) == 0 || !strings.HasPrefix(got[0], "MPI_Init") {
			t.Errorf("the tooltip, close up, is %q", got)
		}
	})
}

func traced(t *testing.T, program func()) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "run.sdetrace"))
	check(t, err)
	tracing, err := tracer.Start(file, tracer.MaxWait(time.Minute))
	check(t, err)
	program()
	check(t, tracing.Stop())
	check(t, file.Close())
	return file.Name()
}

func TestTimelineKeepsNamesAsText(t *testing.T) {
	const name, label = `<img src=x onerror="document.title='ran'">`, `</script><script>document.title='ran'</script>`
	lib := sde.NewLibrary("markup", sde.Label("tenant", label))
	defer lib.Close()
	region := lib.Region(name)
	check(t, lib.Err())
	file := traced(t, func() {
		defer region.Begin().End()
		time.Sleep(50 * time.Millisecond)
	})
	b := newTab(t).open(saved(t, file) + "#view=timeline").loaded()
	b.wantRegionTimes(table(t, "flat", file))
	var told string
	for share := 0.05; share < 1 && !strings.Contains(told, name); share += 0.05 {
		told = strings.Join(b.pointAt(share, 50), "\n")
	}
	if !strings.Contains(told, name) || !strings.Contains(told, label) {
		t.Errorf("the tooltip is %q", told)
	}
	if value[bool](b, `document.title === "ran" || document.images.length > 0`) {
		t.Error("a name was taken for markup")
	}
}

func TestTimelineTimings(t *testing.T) {
	if os.Getenv("SDEKIT_TIMINGS") == "" {
		t.Skip("set SDEKIT_TIMINGS on an idle machine")
	}
	lib := sde.NewLibrary("large")
	defer lib.Close()
	outer, inner := lib.Region("outer"), []*sde.Region{lib.Region("a"), lib.Region("b"), lib.Region("c")}
	file := traced(t, func() {
		var workers sync.WaitGroup
		for range 16 {
			workers.Go(func() {
				for i := range 10_000_000 / 16 / 4 {
					visit := outer.Begin()
					inner[i*i/7%3].Begin().End()
					visit.End()
				}
			})
		}
		workers.Wait()
	})
	b := newTab(t)
	b.timed("first picture", 3*time.Second, func() { b.open(served(t, file) + "#view=timeline") })
	for i := range 12 {
		b.timed(fmt.Sprint("zoom ", i), 200*time.Millisecond, func() { b.press("+") })
	}
	b.loaded().screenshot("timeline-large")
}

func (b tab) timed(what string, limit time.Duration, do func()) {
	b.t.Helper()
	start := time.Now()
	do()
	took := time.Since(start)
	if b.t.Log(what, took); took > limit {
		b.t.Errorf("%s took over %v", what, limit)
	}
}
