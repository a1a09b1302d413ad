// Package samplehttp serves the sampler's profiles over HTTP, in the manner of
// net/http/pprof. Importing it registers nothing.
package samplehttp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sdekit/sdekit/papi"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/sampler/internal/sourcelist"
)

const (
	defaultEvent   = "perf::cpu-clock"
	defaultSeconds = 30
	maxSeconds     = 3600
)

// Handler returns a handler that samples for a while and answers with the profile:
//
//	go tool pprof 'http://localhost:6060/debug/sde?event=sde:::cache::misses&seconds=10'
//
// The parameter event is a list for [sampler.ParseSources], may be repeated,
// and defaults to perf::cpu-clock. The parameter seconds defaults to 30 and is
// at most 3600. It serves 4 requests at once, of up to 16 events each and 16,000
// samples a second between them, and starts at most 10 a second. The options
// apply to every request.
//
// A profile shows the program's code and labels, and taking it costs time, so
// mount the handler only where its users are trusted.
func Handler(options ...sampler.Option) http.Handler {
	return &handler{options: options}
}

type handler struct {
	options []sampler.Option
	gate    gate
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	sources, rate, duration, err := parseQuery(r)
	if err != nil {
		fail(w, http.StatusBadRequest, err)
		return
	}
	start, err := h.gate.enter(rate)
	if err != nil {
		fail(w, http.StatusTooManyRequests, err)
		return
	}
	defer h.gate.leave(rate)
	// Leaving early would let clients that hang up put off later starts without bound.
	time.Sleep(time.Until(start))
	s, err := sampler.Start(slices.Concat(h.options, sources)...)
	if err != nil {
		fail(w, statusOf(err), err)
		return
	}
	if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok && server.WriteTimeout > 0 {
		// Where this is unsupported, the server's own timeout stands.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(duration + server.WriteTimeout))
	}
	select {
	case <-time.After(duration):
	case <-r.Context().Done():
	}
	if err := errors.Join(s.Stop(), r.Context().Err()); err != nil {
		fail(w, http.StatusInternalServerError, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", `attachment; filename="profile.pb.gz"`)
	_, _ = s.WriteTo(w) // it fails only if the client has left
}

func parseQuery(r *http.Request) (sources []sampler.Option, rate float64, duration time.Duration, err error) {
	// URL.Query would drop a malformed parameter, and its default would be served instead.
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, 0, 0, fmt.Errorf("malformed query: %w", err)
	}
	seconds := float64(defaultSeconds)
	if query.Has("seconds") {
		if seconds, err = strconv.ParseFloat(query.Get("seconds"), 64); err != nil || !(seconds > 0 && seconds <= maxSeconds) {
			return nil, 0, 0, fmt.Errorf("seconds must be above 0 and at most %d", maxSeconds)
		}
	}
	list := defaultEvent
	if query.Has("event") {
		list = strings.Join(query["event"], ",")
	}
	named, _ := sourcelist.Parse(list) // ParseSources has the same error
	if len(named) > maxSources {
		return nil, 0, 0, fmt.Errorf("at most %d events can be sampled at once", maxSources)
	}
	if rate = rateOf(named); rate > maxRate {
		return nil, 0, 0, fmt.Errorf("that is %.0f samples a second, and at most %d are allowed; lower a rate or lengthen a period", rate, maxRate)
	}
	sources, err = sampler.ParseSources(list)
	return sources, rate, time.Duration(seconds * float64(time.Second)), err
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, papi.ErrUnknownEvent):
		return http.StatusNotFound
	case errors.Is(err, papi.ErrNotPermitted):
		return http.StatusForbidden
	case errors.Is(err, papi.ErrBadName), errors.Is(err, papi.ErrUnsupported), errors.Is(err, papi.ErrScope):
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

func fail(w http.ResponseWriter, status int, err error) {
	w.Header().Set("X-Go-Pprof", "1") // has go tool pprof show the text
	http.Error(w, err.Error(), status)
}
