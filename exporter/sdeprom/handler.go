package sdeprom

import (
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"sync"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Handler serves a new collector and nothing else, for as long as the process lives.
// It takes a fraction of the processor time that a registry does.
func Handler(options ...Option) http.Handler { return handler{NewCollector(options...)} }

// A handler does without a registry, whose checks the feed has made needless,
// and without promhttp, which compresses at several times the cost of all the rest.
type handler struct{ *Collector }

var (
	// acceptsGzip matches gzip in a list of encodings, unless its weight is zero.
	acceptsGzip = regexp.MustCompile(`(?i)(^|,)\s*gzip\s*($|,|;\s*q=[0.]*[1-9])`)

	compressors = sync.Pool{New: func() any {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // only a bad level fails
		return w
	}}
)

func (h handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	families, format := h.read(), expfmt.Negotiate(request.Header)
	w.Header().Set("Content-Type", string(format))
	var body io.Writer = w
	if acceptsGzip.MatchString(request.Header.Get("Accept-Encoding")) {
		w.Header().Set("Content-Encoding", "gzip")
		compressor := compressors.Get().(*gzip.Writer)
		defer compressors.Put(compressor)
		compressor.Reset(w)
		defer compressor.Close()
		body = compressor
	}
	if format.FormatType() == expfmt.TypeTextPlain {
		writeText(body, families)
	} else {
		encode(expfmt.NewEncoder(body, format), families)
	}
}

// encode stops at an error, which means that the scraper has gone.
func encode(encoder expfmt.Encoder, families []family) {
	var metrics []*dto.Metric // each family uses them again
	for _, f := range families {
		for i := range f.points {
			if i == len(metrics) {
				metrics = append(metrics, new(dto.Metric))
			}
			metrics[i].Reset()
			new(f.at(i)).write(metrics[i])
		}
		whole := dto.MetricFamily{Name: &f.name, Help: &f.fullHelp, Type: &f.metricType, Metric: metrics[:len(f.points)]}
		if encoder.Encode(&whole) != nil {
			return
		}
	}
}
