// Package archtest checks which parts of the module import which.
package archtest

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "github.com/sdekit/sdekit"

// A rule says what a folder's packages may import besides the standard library
// and each other. Our packages are named by folder. Of the entries that cover an
// import, the longest decides; "" covers all.
type rule struct {
	allow, deny []string
	testsToo    bool
}

const sys = "golang.org/x/sys"

// Others reach the eBPF component through interfaces, so that only programs that ask for it link it.
var noEBPF = []string{"papi/ebpf"}

// rules go by folder, and the deepest applies. What an internal package imports
// counts as imported by its users.
var rules = map[string]rule{
	"sde":              {allow: []string{"internal"}, testsToo: true},
	"papi":             {allow: []string{"internal", sys, "sde"}, deny: noEBPF},
	"papi/command":     {allow: []string{"internal", sys, "sde", "papi", "agent/remote"}, deny: noEBPF},
	"papi/ebpf":        {allow: []string{"internal", sys, "sde", "papi", "github.com/cilium/ebpf"}},
	"sampler":          {allow: []string{"internal", sys, "sde", "papi", "github.com/google/pprof"}, deny: noEBPF},
	"sampler/record":   {allow: []string{"internal", sys, "papi", "sampler", "agent/remote", "github.com/google/pprof"}, deny: noEBPF},
	"tracer":           {allow: []string{"internal", sys, "sde", "papi", "sampler"}, deny: noEBPF},
	"exporter":         {allow: []string{"papi"}, deny: noEBPF},
	"exporter/sdeprom": {allow: []string{"papi", "exporter/internal", "github.com/prometheus", "google.golang.org/protobuf"}, deny: noEBPF},
	"exporter/sdeotel": {allow: []string{"papi", "exporter/internal", "go.opentelemetry.io/otel"}, deny: noEBPF},
	"agent":            {allow: []string{"internal", sys, "sde", "papi", "sampler", "tracer"}, deny: noEBPF},
	"analysis":         {allow: []string{""}, deny: []string{"sde", "papi", "sampler", "tracer", "exporter", "agent"}},
	"scheduler-demo":   {allow: []string{""}, deny: []string{"internal"}},
	"cmd":              {allow: []string{""}},
	"instrument":       {allow: []string{"internal", sys, module, "golang.org/x/mod", "github.com/google/pprof", "papi", "agent/remote", "analysis"}, deny: noEBPF},
	".":                {},
	"browsertest":      {allow: []string{""}},
	"bench":            {allow: []string{""}},
	"internal":         {allow: []string{""}},
}

func TestImports(t *testing.T) {
	for _, violation := range violations(t, os.DirFS("../..")) {
		t.Error(violation)
	}
}

func TestViolationsAreFound(t *testing.T) {
	tree := fstest.MapFS{}
	for name, imported := range map[string]string{
		"sde/a.go":              module + "/internal/a",
		"sde/a_test.go":         "pgregory.net/rapid",
		"internal/a/a.go":       module + "/internal/b",
		"internal/b/b_plan9.go": sys + "/plan9",
		"internal/b/b_test.go":  "example.com/for/tests",
		"papi/a.go":             module + "/papi/ebpf",
		"papi/a_test.go":        "pgregory.net/rapid",
		"papi/ebpf/a.go":        module + "/papi",
		"scheduler-demo/a.go":   module + "/internal/c",
		"analysis/tree/a.go":    module + "/tracer",
		"analysis/tree/b.go":    "runtime/pprof",
		"misc/a.go":             "fmt",
	} {
		tree[name] = &fstest.MapFile{Data: fmt.Appendf(nil, "package p\nimport %q", imported)}
	}
	want := []string{
		"analysis/tree may not import tracer",
		"misc has no rule",
		"papi may not import papi/ebpf",
		"scheduler-demo may not import internal/c",
		"sde may not import pgregory.net/rapid",
		"sde may not import internal/a -> internal/b -> golang.org/x/sys/plan9",
	}
	if got := violations(t, tree); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func violations(t *testing.T, tree fs.FS) (found []string) {
	code, tests := readImports(t, tree)
	for _, dir := range slices.Sorted(maps.Keys(code)) {
		folder, ok := deepest(dir, slices.Collect(maps.Keys(rules)))
		if !ok {
			found = append(found, dir+" has no rule")
			continue
		}
		r := rules[folder]
		seen := map[string]bool{}
		var check func(imports []string, via string)
		check = func(imports []string, via string) {
			for _, imported := range imports {
				if seen[imported] {
					continue
				}
				seen[imported] = true
				if !r.permits(folder, imported) {
					found = append(found, dir+" may not import "+via+imported)
				} else if within(imported, "internal") {
					check(code[imported], via+imported+" -> ")
				}
			}
		}
		if r.testsToo {
			check(tests[dir], "")
		}
		check(code[dir], "")
	}
	return found
}

func (r rule) permits(folder, imported string) bool {
	entry, ok := deepest(imported, slices.Concat(r.allow, r.deny, []string{folder}))
	return ok && !slices.Contains(r.deny, entry)
}

func deepest(name string, folders []string) (best string, ok bool) {
	for _, folder := range folders {
		if within(name, folder) && len(folder) >= len(best) {
			best, ok = folder, true
		}
	}
	return best, ok
}

func within(name, folder string) bool {
	return folder == "" || strings.HasPrefix(name+"/", folder+"/")
}

// readImports lists each package's imports from outside the standard library.
// It ignores build constraints, so that one run covers every platform.
func readImports(t *testing.T, tree fs.FS) (code, tests map[string][]string) {
	code, tests = map[string][]string{}, map[string][]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		imports := code
		if strings.HasSuffix(name, "_test.go") {
			imports = tests
		}
		imports[path.Dir(name)] = append(imports[path.Dir(name)], fileImports(t, tree, name)...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return code, tests
}

func fileImports(t *testing.T, tree fs.FS, name string) (imports []string) {
	source, err := fs.ReadFile(tree, name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if host, _, _ := strings.Cut(imported, "/"); strings.Contains(host, ".") {
			imports = append(imports, strings.TrimPrefix(imported, module+"/"))
		}
	}
	return imports
}
