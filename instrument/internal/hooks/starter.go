package hooks

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

//go:embed starter.go.txt
var starterFile string

// Starter returns the one file of a package that starts the agent in its init
// and stops it as the program ends. It builds only together with Std's files.
func Starter(agentImportPath string) []byte {
	return []byte(strings.Replace(starterFile, `"AGENT"`, strconv.Quote(agentImportPath), 1))
}

// WrapMain makes a file import Starter's package and, if it has the program's
// main, stop the agent when that panics. Every line keeps its number.
func WrapMain(filename string, src []byte, starterImportPath string) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, filename, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	insert := func(at token.Pos, text string) {
		i := fset.File(file.Package).Offset(at)
		src = slices.Concat(src[:i], []byte(text), src[i:])
	}
	name := "_"
	if body := mainBody(file); body != nil {
		name = "_sdekit_starter"
		insert(body.Lbrace+1, "defer "+name+".Main()();") // the later place first, so that the other stays put
	}
	insert(file.Name.End(), fmt.Sprintf("; import %s %q", name, starterImportPath))
	return src, nil
}

func mainBody(file *ast.File) *ast.BlockStmt {
	if file.Name.Name != "main" {
		return nil
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == "main" {
			return f.Body
		}
	}
	return nil
}
