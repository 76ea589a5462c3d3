package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
)

const probeFlag = "health-probe-bind-address"

// program is the manager's main package. Its flags differ between versions of kubebuilder, and one that
// it does not know would end it, so they are read from the source.
type program struct {
	pkg   string
	flags []string
	// lease is the LeaderElectionID, if that is a literal.
	lease string
}

func readProgram(dir, pkg string) (program, error) {
	found, folder := program{pkg: pkg}, filepath.Join(dir, pkg)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := filepath.Join(folder, entry.Name()); isMainFile(name) {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
			if err != nil {
				return found, err
			}
			ast.Inspect(file, found.visit)
		}
	}
	return found, err
}

func (p *program) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.CallExpr:
		if function, ok := node.Fun.(*ast.SelectorExpr); ok && len(node.Args) >= 3 {
			switch function.Sel.Name {
			case "String", "Int", "Bool":
				p.flags = append(p.flags, literal(node.Args[0]))
			case "StringVar", "IntVar", "BoolVar":
				p.flags = append(p.flags, literal(node.Args[1]))
			}
		}
	case *ast.KeyValueExpr:
		if key, ok := node.Key.(*ast.Ident); ok && key.Name == "LeaderElectionID" {
			p.lease = literal(node.Value)
		}
	}
	return true
}

// literal is empty for anything but a string.
func literal(expression ast.Expr) (text string) {
	if basic, ok := expression.(*ast.BasicLit); ok && basic.Kind == token.STRING {
		text, _ = strconv.Unquote(basic.Value) // the parser has checked it
	}
	return text
}
