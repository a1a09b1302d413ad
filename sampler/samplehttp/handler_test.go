package samplehttp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sdekit/sdekit/internal/rt"
	"github.com/sdekit/sdekit/sampler"
	"github.com/sdekit/sdekit/sde"
)

func TestServesAProfileLongerThanTheWriteTimeout(t *testing.T) {
	if !rt.Enabled {
		t.Skip("sde is compiled out")
	}
	lib := sde.NewLibrary("cache")
	defer lib.Close()
	hits, misses := lib.Counter("hits"), lib.Counter("misses")
	go func() {
		for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			hits.Add(100)
			misses.Inc()
		}
	}()
	server := httptest.NewUnstartedServer(Handler(sampler.Rank(3)))
	server.Config.WriteTimeout = 700 * time.Millisecond
	server.Start()
	defer server.Close()
	response, err := server.Client().Get(server.URL + "?event=sde:::cache::misses&event=sde:::cache::hits@10&seconds=0.8")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	p, err := profile.Parse(response.Body)
	if err != nil || len(p.SampleType) != 2 || len(p.Sample) != 2 || p.Sample[0].Label["rank"][0] != "3" || p.DurationNanos < 0.8e9 {
		t.Errorf("%v in %v", err, p)
	}
}

func get(ctx context.Context, h http.Handler, query string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "/?"+query, nil))
	return response
}

func TestBadRequests(t *testing.T) {
	for query, want := range map[string]struct {
		status int
		phrase string
	}{
		"seconds=NaN":                    {400, "seconds"},
		"seconds=3601":                   {400, "seconds"},
		"seconds=0.01&event=sde:::a::b%": {400, "malformed"},
		"event=":                         {400, "no event"},
		"event=perf::cycles@0":           {400, "period"},
		"seconds=0.01&event=perf::cpu-clock@20000Hz":                         {400, "at most 16000"},
		"seconds=0.01&event=perf::task-clock@50000":                          {400, "at most 16000"},
		"seconds=0.01&event=PAPI_TOT_CYC@1":                                  {400, "at most 16000"},
		"seconds=0.01&event=perf::cpu-clock@9000Hz,perf::page-faults@9000Hz": {400, "at most 16000"},
		"event=sde:::no::such":                                               {404, "unknown event"},
		"event=go:::/gc/heap/allocs:bytes":                                   {400, "push counter"},
		strings.Repeat("event=sde:::a::b?&", 17):                             {400, "at most 16"},
	} {
		if got := get(t.Context(), Handler(), query); got.Code != want.status || !strings.Contains(got.Body.String(), want.phrase) {
			t.Errorf("%s gave %d %q", query, got.Code, got.Body)
		}
	}
}

func awaitRequests(h http.Handler, n int) {
	for g, admitted := &h.(*handler).gate, 0; admitted < n; time.Sleep(time.Millisecond) {
		g.mu.Lock()
		admitted = g.requests
		g.mu.Unlock()
	}
}

func TestRequestsShareOneRate(t *testing.T) {
	h := Handler()
	ctx, leave := context.WithCancel(t.Context())
	const query = "event=perf::page-faults?@9000Hz&seconds="
	var first sync.WaitGroup
	first.Go(func() { get(ctx, h, query+"3600") })
	awaitRequests(h, 1)
	refused := get(t.Context(), h, query+"0.001")
	leave()
	first.Wait()
	if served := get(t.Context(), h, query+"0.001"); refused.Code != http.StatusTooManyRequests || served.Code != http.StatusOK {
		t.Errorf("got %d and then %d", refused.Code, served.Code)
	}
}

func TestRequestsAreLimitedAndEndWithTheirClients(t *testing.T) {
	h := Handler()
	ctx, leave := context.WithCancel(t.Context())
	var requests sync.WaitGroup
	for range maxRequests {
		requests.Go(func() { get(ctx, h, "event=sde:::a::b?&seconds=3600") })
	}
	awaitRequests(h, maxRequests)
	const brief = "event=sde:::a::b?&seconds=0.001"
	refused := get(t.Context(), h, brief)
	leave()
	requests.Wait()
	if served := get(t.Context(), h, brief); refused.Code != http.StatusTooManyRequests || served.Code != http.StatusOK {
		t.Errorf("got %d and then %d", refused.Code, served.Code)
	}
}

func TestBriefRequestsArePaced(t *testing.T) {
	h, began := Handler(), time.Now()
	for range 3 {
		if got := get(t.Context(), h, "event=sde:::a::b?&seconds=0.001"); got.Code != http.StatusOK {
			t.Fatalf("got %d %q", got.Code, got.Body)
		}
	}
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Errorf("three profiles took %v", took)
	}
}
