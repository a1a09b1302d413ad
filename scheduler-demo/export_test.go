//go:build !sdeoff

package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sdekit/sdekit/scheduler-demo/forkjoin"
)

func TestExportsWhileRunning(t *testing.T) {
	var pushed atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		pushed.Store(bytes.Contains(body, []byte("forkjoin.tasks")))
	}))
	defer collector.Close()
	s, err := forkjoin.New(forkjoin.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()

	var out strings.Builder
	var page []byte
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	err = exports{metricsPort: "0", otlpURL: collector.URL + "/v1/metrics"}.repeat(ctx, &out, func() error {
		interrupt()
		response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(out.String()))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err = io.ReadAll(response.Body)
		return err
	})
	if err != nil || !pushed.Load() || !bytes.Contains(page, []byte("\nsde_forkjoin_tasks_total{")) {
		t.Errorf("error %v, pushed %v, and served:\n%s", err, pushed.Load(), page)
	}
}

func TestBadExportFlags(t *testing.T) {
	for _, e := range []exports{{metricsPort: "70000"}, {otlpURL: "127.0.0.1:1"}} {
		err := e.repeat(t.Context(), io.Discard, func() error { return io.EOF })
		if err == nil || !strings.HasPrefix(err.Error(), "-") {
			t.Errorf("%+v: got %v, want an error that names the flag", e, err)
		}
	}
}
