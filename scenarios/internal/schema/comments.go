package schema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// readComments returns the comment of each struct field, by "package.Type.Field".
func readComments(root string, packages ...string) (map[string]string, error) {
	comments := map[string]string{}
	for _, name := range packages {
		paths, err := filepath.Glob(filepath.Join(root, name, "*.go"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			for n := range ast.Preorder(file) {
				if declared, ok := n.(*ast.TypeSpec); ok {
					addFieldComments(comments, file.Name.Name, declared)
				}
			}
		}
	}
	return comments, nil
}

func addFieldComments(comments map[string]string, packageName string, declared *ast.TypeSpec) {
	structure, ok := declared.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range structure.Fields.List {
		for _, name := range field.Names {
			comments[packageName+"."+declared.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
		}
	}
}

var docLink = regexp.MustCompile(`\[([A-Za-z][\w.]*)\]`)

// asKey turns a field's comment into text about its key in a file.
func asKey(comment string, field yamlfile.Field) string {
	if rest, found := strings.CutPrefix(comment, field.Name+" "); found {
		comment = "`" + field.Key + "` " + rest
	}
	return docLink.ReplaceAllString(comment, "$1")
}
