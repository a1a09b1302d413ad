package browsertest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sdekit/sdekit/internal/testenv"
)

// programs has sdectl and scheduler-demo.
var programs string

func TestMain(m *testing.M) {
	var err error
	if programs, err = os.MkdirTemp("", "browsertest"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(programs)
	if out, err := exec.Command("go", "build", "-C", "..", "-o", programs, "./cmd/sdectl", "./scheduler-demo").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns the output of one of the programs.
func run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var notes strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(programs, program), args...)
	cmd.Dir, cmd.Stderr = t.TempDir(), &notes
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &notes)
	}
	return out
}

// table returns the rows that a command of sdectl prints, by column name.
func table(t *testing.T, args ...string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(run(t, "sdectl", append(args, "--format", "csv")...))).ReadAll()
	check(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			row[records[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

// same reports whether two texts are the same number, but for the order of a sum.
func same(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && math.Abs(x-y) <= 1e-9*math.Abs(y)
}

// served starts sdectl view, and returns its URL.
func served(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(programs, "sdectl"), append([]string{"view"}, args...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	url, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(url)
}

// saved has sdectl view write a page, and returns its URL.
func saved(t *testing.T, args ...string) string {
	t.Helper()
	page := filepath.Join(t.TempDir(), "page.html")
	run(t, "sdectl", append([]string{"view", "-o", page}, args...)...)
	return "file://" + page
}

// bothWays tests a view from the server and from the single file.
func bothWays(t *testing.T, view string, args []string, test func(*testing.T, tab)) {
	for name, url := range map[string]func(*testing.T, ...string) string{"served": served, "saved": saved} {
		t.Run(name, func(t *testing.T) { test(t, newTab(t).open(url(t, args...)+"#view="+view)) })
	}
}

// A tab's actions wait until the page has drawn their result, and fail the test if it shows an error.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(1400, 860)))
	return tab{t, ctx}
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) tab {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
	// A link's hashchange comes in a later task than its click.
	for settled := 0; settled < 2; time.Sleep(2 * time.Millisecond) {
		if settled++; value[string](b, `document.body.ariaBusy`) != "false" {
			settled = 0
		}
	}
	if problem := b.texts("#problem:not([hidden])"); len(problem) > 0 {
		b.t.Fatal("the page says: ", problem[0])
	}
	return b
}

func (b tab) open(url string) tab { return b.do(chromedp.Navigate(url)) }

func (b tab) click(selector string) tab {
	b.t.Helper()
	at := value[[2]float64](b, fmt.Sprintf(`{
		const e = document.querySelector(%q);
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect();
		[r.x + r.width / 2, r.y + r.height / 2] }`, selector))
	return b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b tab) press(keys string) tab { return b.do(chromedp.KeyEvent(keys)) }

func value[T any](b tab, script string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	check(b.t, err)
	return result
}

func (b tab) texts(selector string) []string {
	return value[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector))
}

func (b tab) screenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("SDEKIT_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		check(b.t, err)
		check(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o666))
	}
}
