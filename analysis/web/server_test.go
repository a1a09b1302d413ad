package web

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheServerAnswersOnlyItsOwnURL(t *testing.T) {
	stacks := filepath.Join(t.TempDir(), "<b>stacks")
	if err := os.WriteFile(stacks, []byte("a;b 1\n"), 0o666); err != nil {
		t.Skip("this system allows no such name:", err)
	}
	report, err := Open(Options{}, stacks)
	if err != nil {
		t.Fatal(err)
	}
	defer report.Close()
	ctx, stop := context.WithCancel(t.Context())
	ready, done := make(chan string), make(chan error)
	go func() { done <- report.Serve(ctx, 0, func(url string) { ready <- url }) }()
	own, _ := url.Parse(<-ready)

	for _, c := range []struct {
		host, path string
		status     int
	}{
		{own.Host, own.Path, http.StatusOK},
		{"localhost:9", own.Path, http.StatusOK},
		{"example.test:" + own.Port(), own.Path, http.StatusForbidden},
		{"localhost.example.test:" + own.Port(), own.Path, http.StatusForbidden},
		{own.Host, "/", http.StatusNotFound},
		{own.Host, own.Path + "server.go", http.StatusNotFound},
	} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+own.Host+c.path, nil)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if titled := strings.Contains(string(body), "&lt;b&gt;stacks"); response.StatusCode != c.status || titled != (c.status == http.StatusOK) {
			t.Errorf("%s%s: %s; has the escaped title: %v", c.host, c.path, response.Status, titled)
		}
	}
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
