package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sdekit/sdekit/internal/testenv"
)

func TestCorpusIsRecognized(t *testing.T) {
	for name, kind := range map[string]string{
		"hpctoolkit/small":                              "HPCToolkit database",
		"hpctoolkit/small/meta.db":                      "HPCToolkit database",
		"hpctoolkit/small/profile.db":                   "HPCToolkit database",
		"hpctoolkit/small/cct.db":                       "HPCToolkit database",
		"hpctoolkit/small/trace.db":                     "HPCToolkit database",
		"cubex/cpi/profile.cubex":                       "Cube",
		"otf2/ping-pong/expected-scalasca.cubex":        "Cube",
		"caliper/cpi/cpi-callpath-profile.json":         "Caliper JSON",
		"caliper/lulesh/lulesh-annotation-profile.json": "Caliper JSON",
	} {
		o, err := Profile(testenv.Corpus(t, name))
		if err != nil || o.Kind != kind {
			t.Errorf("%s is %q, want %q: %v", name, o.Kind, kind, err)
		}
	}
}

func TestDamagedInputNamesFileAndCause(t *testing.T) {
	for content, cause := range map[string]string{
		"":                                 "empty",
		`{"data": [[1, 2`:                  "bad Caliper JSON",
		strings.Repeat("x", 257) + "ustar": "cut off",
		"\x1f\x8b\x08":                     "gzip data is cut off",
	} {
		path := filepath.Join(t.TempDir(), "input")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Profile(path); err == nil || !strings.Contains(err.Error(), path+": ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
