// Package rewrite wraps the functions of a Go package in regions.
//
// It only inserts text within lines, so every line keeps its number.
package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A unit is the files that share a package clause: a package, or its external tests.
type unit struct {
	name     string
	library  string
	prefix   string // of the identifiers that are added
	folder   string
	testOnly bool
	regions  int
	namer    namer
}

// Package wraps each function that the filter keeps, and returns the files that
// are changed or added, by path. The files are those of one folder that a build
// uses, with or without its tests. A nil filter keeps every function.
func Package(importPath, sdeImportPath string, files map[string][]byte, filter *Filter) (map[string][]byte, error) {
	changed := map[string][]byte{}
	units := map[string]*unit{}
	prefix := unusedPrefix(files)
	positions := token.NewFileSet()
	for _, path := range inBuildOrder(files) {
		file, err := parser.ParseFile(positions, path, files[path], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		u := units[file.Name.Name]
		if u == nil {
			u = newUnit(importPath, prefix, path, file.Name.Name)
			units[u.name] = u
		}
		if text := u.wrap(files[path], positions.File(file.Package), u.namer.functions(file), filter); text != nil {
			changed[path] = text
		}
	}
	for _, u := range units {
		if u.regions > 0 {
			if files[u.supportPath()] != nil {
				return nil, fmt.Errorf("%s: that name is needed for a generated file", u.supportPath())
			}
			changed[u.supportPath()] = u.support(sdeImportPath)
		}
	}
	return changed, nil
}

func newUnit(importPath, prefix, path, name string) *unit {
	u := &unit{name: name, library: importPath, prefix: prefix, folder: filepath.Dir(path), testOnly: isTest(path)}
	if name == "main" {
		u.library = name
	} else if u.isExternalTest() && !strings.HasSuffix(importPath, "_test") {
		u.library += "_test"
	}
	return u
}

func (u *unit) isExternalTest() bool { return u.testOnly && strings.HasSuffix(u.name, "_test") }

// wrap returns nil if no function is kept.
func (u *unit) wrap(source []byte, file *token.File, functions []function, filter *Filter) []byte {
	var text []byte
	copied := 0
	for _, f := range functions {
		if !filter.Keeps(u.library + "::" + f.name) {
			continue
		}
		at := file.Offset(f.body.Lbrace) + 1
		text = append(text, source[copied:at]...)
		// Deferred first, End runs last, and what calls recover is still deferred directly.
		text = fmt.Appendf(text, "defer %sBegin(%d, %q).End();", u.prefix, u.regions, f.name)
		copied = at
		u.regions++
	}
	if text == nil {
		return nil
	}
	return append(text, source[copied:]...)
}

// inBuildOrder puts tests last, so that numbered names are the same with and without them.
func inBuildOrder(files map[string][]byte) []string {
	rank := map[bool]int{true: 1}
	return slices.SortedFunc(maps.Keys(files), func(a, b string) int {
		return cmp.Or(rank[isTest(a)]-rank[isTest(b)], cmp.Compare(a, b))
	})
}

func isTest(path string) bool { return strings.HasSuffix(filepath.Base(path), "_test.go") }

func unusedPrefix(files map[string][]byte) string {
	prefix := "_sdeAuto"
	for _, source := range files {
		for bytes.Contains(source, []byte(prefix)) {
			prefix += "X"
		}
	}
	return prefix
}

// A function is a declaration or a literal, with the name that a profile gives it.
type function struct {
	name string
	body *ast.BlockStmt
}
