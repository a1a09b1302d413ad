package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// progressDelay spares quick commands a bar that would only flash.
const progressDelay = 200 * time.Millisecond

// A progress is a bar on standard error, if that is a terminal. It serves one goroutine at a time.
type progress struct {
	terminal *os.File // nil if there is none
	doing    string
	begun    time.Time
	bar      *progressbar.ProgressBar
}

func newProgress(cmd *cobra.Command, doing string) *progress {
	p := &progress{doing: doing, begun: time.Now()}
	if file, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// set shows how much of a fixed total is done.
func (p *progress) set(done, total int64) {
	if p.bar == nil {
		if p.terminal == nil || time.Since(p.begun) < progressDelay {
			return
		}
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetDescription(p.doing),
			progressbar.OptionSetWidth(30), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn spoils no result
}

// end erases the bar. Call it before printing anything.
func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
