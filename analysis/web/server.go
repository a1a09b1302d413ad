package web

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/sdekit/sdekit/analysis/web/internal/page"
)

// Serve answers on a port of 127.0.0.1, or any free one for 0, until ctx ends. It gives
// ready the page's URL, whose secret part keeps out the machine's other users.
func (r *Report) Serve(ctx context.Context, port uint16, ready func(url string)) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	prefix := "/" + rand.Text() + "/"
	server := &http.Server{Handler: r.handler(prefix), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready("http://" + listener.Addr().String() + prefix)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (r *Report) handler(prefix string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+prefix+"{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = r.writeDocument(w, setup{}) // the browser has gone
	})
	routes.HandleFunc("GET "+prefix+"{question}", r.answer)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// Another site can point its own name at this address. The port may differ, through ssh -L.
		if host, _, _ := net.SplitHostPort(request.Host); host != "127.0.0.1" && host != "localhost" && host != "::1" {
			http.Error(w, "this server answers only as 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, request)
	})
}

func (r *Report) answer(w http.ResponseWriter, request *http.Request) {
	question := r.questions[request.PathValue("question")]
	if question == nil {
		http.NotFound(w, request)
		return
	}
	args := page.Args{}
	for name, values := range request.URL.Query() {
		args[name] = values[0]
	}
	answer, err := question(args)
	var text []byte
	if err == nil {
		text, err = json.Marshal(answer)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(text) // the browser has gone
}
