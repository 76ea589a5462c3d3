package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lockstep/lockstep/internal/images"
)

const probeFlag = "health-probe-bind-address"

// arguments are those that Lockstep gives a manager, where it has the flag.
var arguments = []string{
	"--" + probeFlag + "=${HOST}:${HEALTH_PORT}",
	"--metrics-bind-address=0",
	"--webhook-cert-path=${CERT_DIR}",
	"--webhook-port=${WEBHOOK_PORT}",
	"--leader-elect",
}

// describeProcess gives a plain process what its container has, and its own ports and certificates.
func (p *Project) describeProcess(mapping images.Mapping, manager built) error {
	main, err := readProgram(p.dir, manager.pkg)
	if err != nil {
		return err
	}
	c := &p.shipped.controller
	c.Source.Package, c.ServiceAccount = manager.pkg, p.shipped.managerAccount(mapping, manager.pkg)
	for _, container := range deployedContainers(p.shipped.objects) {
		if pkg, _ := mapping.Package(container.Image()); pkg == manager.pkg && c.Env == nil {
			p.inherit(container, manager.content)
		}
	}
	for _, argument := range arguments {
		flag, _, _ := strings.Cut(argument, "=")
		i := slices.IndexFunc(c.Args, func(given string) bool { return given == flag || strings.HasPrefix(given, flag+"=") })
		switch {
		case i >= 0 && flag != argument && c.Args[i] == flag && i+1 < len(c.Args):
			c.Args = slices.Replace(c.Args, i, i+2, argument)
		case i >= 0 && flag != argument:
			c.Args[i] = argument
		case i < 0 && slices.Contains(main.flags, flag[2:]):
			c.Args = append(c.Args, argument)
		}
	}
	if slices.Contains(c.Args, arguments[0]) {
		c.Ready = "http://${HOST}:${HEALTH_PORT}/readyz"
	} else {
		p.Notes = append(p.Notes, "the program has no flag --"+probeFlag+"; add its readiness probe to the Controller file as ready")
	}
	if slices.Contains(c.Args, "--leader-elect") && main.lease != "" && p.shipped.namespace() != "" {
		c.Lease = p.shipped.namespace() + "/" + main.lease
	}
	return nil
}

func (p *Project) inherit(manifest images.Container, image *images.Content) {
	var container corev1.Container
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, &container) // the API server says what is wrong
	c := &p.shipped.controller
	c.Env = map[string]string{}
	var references []string
	literal := func(text string) string {
		return strings.NewReplacer(references...).Replace(strings.ReplaceAll(text, "${", "$${"))
	}
	for _, variable := range container.Env {
		value := literal(variable.Value)
		if from := variable.ValueFrom; from != nil {
			var field string
			if from.FieldRef != nil {
				field = from.FieldRef.FieldPath
			}
			value = map[string]string{"metadata.namespace": "${NAMESPACE}", "metadata.name": p.name, "status.podIP": "${HOST}"}[field]
			if value == "" {
				p.Notes = append(p.Notes, "the variable "+variable.Name+" comes from the pod or the cluster, and a plain process lacks it; add it to env")
				continue
			}
		}
		c.Env[variable.Name] = value
		references = append(references, "$("+variable.Name+")", value)
	}
	command := container.Command
	if len(command) == 0 && image != nil {
		command = image.Entrypoint
	}
	for _, word := range slices.Concat(command[min(len(command), 1):], container.Args) {
		c.Args = append(c.Args, literal(word))
	}
}

// program is the manager's main package. Its flags differ between versions of kubebuilder, and one that
// it does not know would end it, so they are read from the source.
type program struct {
	flags []string
	// lease is the LeaderElectionID, if that is a literal.
	lease string
}

func readProgram(dir, pkg string) (program, error) {
	found, folder := program{}, filepath.Join(dir, pkg)
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if name := filepath.Join(folder, entry.Name()); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && isMainFile(name) {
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
