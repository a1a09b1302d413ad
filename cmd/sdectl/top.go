package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sdekit/sdekit/agent/remote"
	"github.com/sdekit/sdekit/internal/screen"
	"github.com/sdekit/sdekit/internal/table"
	"github.com/sdekit/sdekit/internal/termtext"
)

var topDefaults = []string{
	"sde:::*", "go:::/sched/goroutines:goroutines", "go:::/gc/heap/allocs:bytes", "go:::/gc/heap/live:bytes", "go:::/gc/cycles/total:gc-cycles",
}

func newTop() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top PID [PATTERN...]",
		Short: "Watch a running program's events, with rates, quantiles and history",
		Long: `Top shows every series of a program that runs the agent, and a few of the Go
runtime's. Patterns choose others, as for list.

On a terminal it redraws one page: q quits, / filters, s sorts by rate, and space
pauses. With -n, --format or -o, or into a pipe, it prints each interval's rows.`,
		Example: `  sdectl top 4242
  sdectl top 4242 cache 'go:::/gc/*' -I 250ms
  sdectl top 4242 -n 60 --format csv -o minute.csv`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if _, _, ok := cutPID(args); ok {
				return completeList(cmd, args, typed)
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		},
	}
	out, watch := newOutput(cmd), &topWatch{period: time.Second}
	cmd.Flags().FuncP("interval", "I", "read every `PERIOD`, such as 500ms or 2s (default 1s)", func(text string) (err error) {
		watch.period, err = parsePeriod(text)
		return err
	})
	intervals := cmd.Flags().UintP("count", "n", 0, "print `N` intervals, then exit")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if watch.client, err = dialArgument(cmd, args); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		first, err := watch.begin(ctx, args[1:])
		if err != nil {
			return err
		}
		if screen.Available() && *intervals == 0 && out.format == table.Text && out.path == "" {
			err = watch.display(ctx, first)
		} else {
			err = out.write(cmd, topColumns, func(t *table.Writer) error { return watch.print(ctx, t, *intervals) })
		}
		if watch.ended {
			note(cmd, "process %d has ended, or stopped its agent", watch.client.PID())
		}
		return err
	}
	return cmd
}

func dialArgument(cmd *cobra.Command, args []string) (*remote.Client, error) {
	if len(args) == 0 {
		return nil, usageError(cmd, "name a process by its id")
	}
	pid, _, ok := cutPID(args)
	if !ok || pid <= 0 {
		return nil, usageError(cmd, "%q is not a process id", args[0])
	}
	return remote.Dial(pid)
}

// A topWatch reads a process at a period.
type topWatch struct {
	client   *remote.Client
	period   time.Duration
	patterns []string
	monitor  remote.Monitor
	readAt   time.Time // of the latest trends
	ended    bool
}

func (w *topWatch) begin(ctx context.Context, patterns []string) ([]remote.Trend, error) {
	if w.patterns = topDefaults; len(patterns) > 0 {
		w.patterns = programGlobs(patterns)
	}
	trends, err := w.read(ctx)
	if err == nil && len(trends) == 0 {
		err = fmt.Errorf("process %d has no series that matches; see sdectl list %[1]d", w.client.PID())
	}
	return trends, err
}

func (w *topWatch) read(ctx context.Context) ([]remote.Trend, error) {
	at := time.Now() // the agent reads first, and then takes its time to send
	metrics, err := w.client.Snapshot(ctx, w.patterns...)
	if err != nil {
		return nil, err
	}
	w.readAt = at
	return w.monitor.Update(metrics, at), nil
}

// follow passes each interval's trends to use, until that declines, ctx ends or the process does.
func (w *topWatch) follow(ctx context.Context, use func([]remote.Trend) bool) error {
	ticker := time.NewTicker(w.period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		trends, err := w.read(ctx)
		if err != nil && ctx.Err() == nil {
			// A process that exits in mid-answer breaks the connection in several ways.
			_, again := remote.Dial(w.client.PID())
			if w.ended = errors.Is(again, remote.ErrNoAgent) || errors.Is(again, syscall.ESRCH); !w.ended {
				return err
			}
		}
		if err != nil || !use(trends) {
			return nil
		}
	}
}

var topColumns = []table.Column{
	{Name: "time", Number: true, Width: 8},
	{Name: "event"},
	{Name: "value", Number: true, Width: 9},
	{Name: "rate", Number: true, Width: 9},
	{Name: "p50", Number: true, Width: 6},
	{Name: "p99", Number: true, Width: 6},
	{Name: "unit", Only: table.Programs},
	{Name: "marks", Only: table.Programs},
	{Name: "error", Only: table.Programs},
	{Name: "", Only: table.People},
}

func (w *topWatch) print(ctx context.Context, t *table.Writer, intervals uint) (failure error) {
	start, printed := w.readAt, uint(0)
	err := w.follow(ctx, func(trends []remote.Trend) bool {
		elapsed := w.readAt.Sub(start).Seconds()
		for _, trend := range trends {
			value := table.Shown{Value: trend.Value.Float(), Text: trendValue(trend)}
			if n, whole := trend.Value.Int(); whole {
				value.Value = n
			}
			t.Add(table.Shown{Value: elapsed, Text: fmt.Sprintf("%.3fs", elapsed)}, trend.Name, value,
				table.Shown{Value: trend.Rate, Text: perSecond(trend)},
				table.Shown{Value: trend.Median, Text: compact(trend.Median, trend.Unit)},
				table.Shown{Value: trend.P99, Text: compact(trend.P99, trend.Unit)},
				trend.Unit, trend.Value.Marks().String(), errorText(trend.Value.Err()), remark(t, trend.Value))
		}
		printed, failure = printed+1, t.Flush()
		return failure == nil && printed != intervals
	})
	return cmp.Or(err, failure)
}

// display reads on another goroutine, so that keys work while the process is slow to answer.
func (w *topWatch) display(ctx context.Context, first []remote.Trend) (err error) {
	terminal, err := screen.Open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	updates, done := make(chan []remote.Trend), make(chan error, 1)
	go func() {
		defer close(updates)
		done <- w.follow(ctx, func(trends []remote.Trend) bool {
			select {
			case updates <- trends:
			case <-ctx.Done():
			}
			return true
		})
	}()
	defer func() {
		cancel()
		err = cmp.Or(err, terminal.Close(), <-done)
	}()

	view := topView{title: fmt.Sprintf("process %d, every %s", w.client.PID(), termtext.Seconds(w.period.Seconds())), trends: first}
	for open := true; open && err == nil; {
		err = terminal.Draw(view.lines(terminal.Size()))
		select {
		case trends, more := <-updates:
			if open = more; !view.paused {
				view.trends = trends
			}
		case key, more := <-terminal.Keys:
			open = more && view.press(key)
		case <-terminal.Resized:
		}
	}
	return err
}
