package rewrite

import (
	"go/ast"
	"slices"
	"strconv"
	"strings"
)

// delicate are the directives of functions that must not grow their stack,
// allocate or call instrumented code.
var delicate = []string{
	"//go:nosplit", "//go:norace", "//go:systemstack", "//go:nowritebarrier", "//go:nowritebarrierrec",
	"//go:uintptrescapes", "//go:uintptrkeepalive", "//go:cgo_unsafe_args",
}

// A namer numbers what the compiler numbers across the files of a package.
type namer struct{ inits, literals int }

// functions returns those that can be wrapped, in the order of the text.
func (n *namer) functions(file *ast.File) (found []function) {
	comments, previous := file.Comments, file.Name.End()
	for _, declaration := range file.Decls {
		// A directive applies to the next declaration, even across empty lines.
		skip := false
		for ; len(comments) > 0 && comments[0].Pos() < declaration.Pos(); comments = comments[1:] {
			skip = skip || comments[0].Pos() >= previous && slices.ContainsFunc(comments[0].List, isDelicate)
		}
		previous = declaration.End()
		f, ok := declaration.(*ast.FuncDecl)
		if !ok {
			found = appendLiterals(found, declaration, "init.func", &n.literals)
		} else if name := n.name(f); !skip && f.Body != nil && f.Name.Name != "_" {
			found = appendLiterals(append(found, function{name, f.Body}), f.Body, name+".func", new(int))
		}
	}
	return found
}

func isDelicate(c *ast.Comment) bool { return slices.Contains(delicate, strings.Fields(c.Text)[0]) }

func appendLiterals(found []function, inside ast.Node, stem string, count *int) []function {
	ast.Inspect(inside, func(node ast.Node) bool {
		literal, ok := node.(*ast.FuncLit)
		if ok {
			*count++
			name := stem + strconv.Itoa(*count)
			found = appendLiterals(append(found, function{name, literal.Body}), literal.Body, name+".", new(int))
		}
		return !ok
	})
	return found
}

func (n *namer) name(f *ast.FuncDecl) string {
	switch {
	case f.Recv.NumFields() > 0:
		return receiverName(f.Recv.List[0].Type) + "." + f.Name.Name
	case f.Type.TypeParams != nil:
		return f.Name.Name + "[...]"
	case f.Name.Name == "init":
		n.inits++
		return "init." + strconv.Itoa(n.inits-1)
	}
	return f.Name.Name
}

func receiverName(receiver ast.Expr) string {
	switch r := ast.Unparen(receiver).(type) {
	case *ast.StarExpr:
		return "(*" + receiverName(r.X) + ")"
	case *ast.IndexExpr:
		return receiverName(r.X) + "[...]"
	case *ast.IndexListExpr:
		return receiverName(r.X) + "[...]"
	case *ast.Ident:
		return r.Name
	}
	return "?" // the compiler will refuse it
}
