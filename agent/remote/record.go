package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/sdekit/sdekit/agent/internal/wire"
	"github.com/sdekit/sdekit/internal/draft"
)

// The names of a recording's files in its folder.
const (
	ProfileFile = "profile.pb.gz"
	TraceFile   = "trace.sdetrace"
)

// RecordOptions say what the agent is to record.
type RecordOptions struct {
	// Events is a list for sampler.ParseSources, of up to 16 events and 10,000 Hz.
	Events string
	// Trace adds a trace of regions, flows and barriers. It has the samples of
	// perf events and of those with a period, and a track of each other event.
	Trace bool
	// Await accepts software-defined events that are not declared yet.
	Await bool
	// Duration ends the recording, unless it is 0.
	Duration time.Duration
}

// Recorded is what a recording left, which may be something even with an error.
type Recorded struct {
	Paths []string // of the files written
	Notes []string // what a reader should know of them
}

// A Recording is being received from a process.
type Recording struct {
	client *Client
	conn   *wire.Conn
	dir    string
	done   chan struct{} // closed once the files are written

	profile, trace *draft.File // nil if there is none
	pieces, latest []byte      // of the profile
	started        bool

	paths, notes []string
	err          error
}

// Record returns once the agent is recording, which it does for two clients at a
// time. The files go into dir, and replace those there once they are complete.
func (c *Client) Record(dir string, options RecordOptions) (*Recording, error) {
	request := wire.Recording{Events: wire.Text(options.Events), Trace: options.Trace, Await: options.Await, Duration: options.Duration}
	r := &Recording{client: c, dir: dir, done: make(chan struct{})}
	ctx, hangUp := context.WithCancel(context.Background())
	if err := r.open(ctx, request); err != nil {
		hangUp()
		r.discard()
		return nil, err
	}
	go func() {
		defer close(r.done)
		defer r.discard()
		defer hangUp()
		var err error
		for err == nil {
			err = r.receive()
		}
		r.err = r.save(err)
	}()
	return r, nil
}

func (r *Recording) open(ctx context.Context, request wire.Recording) (err error) {
	if r.profile, err = draft.Create(filepath.Join(r.dir, ProfileFile)); err != nil {
		return err
	}
	if request.Trace {
		if r.trace, err = draft.Create(filepath.Join(r.dir, TraceFile)); err != nil {
			return err
		}
	}
	if r.conn, err = r.client.call(ctx, wire.Record, request); err != nil {
		return r.client.blame(err)
	}
	r.conn.Within(wire.Patience)
	defer r.conn.Within(0)
	for !r.started && err == nil {
		err = r.receive()
	}
	return r.client.blame(err)
}

// receive takes the trace up to the next message, and that message.
func (r *Recording) receive() error {
	if r.trace != nil {
		if _, err := io.Copy(struct{ io.Writer }{r.trace}, r.conn); err != nil { // ReadFrom would keep the connection's error
			return err
		}
	}
	var report wire.Progress
	if err := r.conn.Receive(&report); err != nil {
		return err
	}
	if report.Started {
		if r.started = true; !report.Samples {
			r.profile.Discard()
			r.profile = nil
		}
	}
	if r.pieces = append(r.pieces, report.Piece...); report.Whole {
		r.latest, r.pieces, r.notes = r.pieces, nil, wire.Strings(report.Notes)
	}
	return nil
}

// save keeps what has come, however the recording ended.
func (r *Recording) save(end error) error {
	var errs []error
	switch {
	case errors.Is(end, io.EOF):
	case !errors.Is(end, wire.ErrGone):
		errs = append(errs, r.client.blame(end))
	case r.profile != nil && r.latest == nil:
		errs = append(errs, r.client.blame(errors.New("it ended without the agent's Stop before it had sent a profile")))
	default:
		r.notes = append(r.notes, fmt.Sprintf("process %d ended without the agent's Stop, or cut the recording off, so the last moments are missing", r.client.pid))
	}
	commit := func(file *draft.File, name string) {
		err := file.Commit()
		if errs = append(errs, err); err == nil {
			r.paths = append(r.paths, filepath.Join(r.dir, name))
		}
	}
	if r.profile != nil && r.latest != nil {
		_, _ = r.profile.Write(r.latest) // Commit has the error
		commit(r.profile, ProfileFile)
	}
	if r.trace != nil {
		commit(r.trace, TraceFile)
	}
	return errors.Join(errs...)
}

func (r *Recording) discard() {
	for _, file := range []*draft.File{r.profile, r.trace} {
		if file != nil {
			file.Discard()
		}
	}
}

// Done is closed when the recording has ended, by its duration or with the process.
func (r *Recording) Done() <-chan struct{} { return r.done }

// Stop ends the recording, unless it has ended, and waits for the files.
func (r *Recording) Stop() (Recorded, error) {
	r.conn.Within(3 * wire.Patience)
	_ = r.conn.Send(struct{}{}) // if the agent has hung up, receiving tells why
	<-r.done
	return Recorded{r.paths, r.notes}, r.err
}
