package project

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"scalar": scalar}).ParseFS(templateFiles, "templates/*"))

// arguments are those that Lockstep gives a manager, where it has the flag.
var arguments = []string{
	"--" + probeFlag + "=${HOST}:${HEALTH_PORT}",
	"--metrics-bind-address=0",
	"--webhook-cert-path=${CERT_DIR}",
	"--webhook-port=${WEBHOOK_PORT}",
	"--leader-elect",
}

// values fill the templates.
type values struct {
	Name, Dir, Package, Lease string
	// Shipped has the keys that name the manifests.
	Shipped reconcilers.Controller
	Images  images.Mapping
	Args    []string
	Probed  bool
	Samples []sampleValues
}

type sampleValues struct{ Selector, Manifest string }

// WriteFiles creates controller.yaml and first.yaml in a folder, and returns their paths. If either exists,
// it writes neither.
func (p *Project) WriteFiles(folder string) ([]string, error) {
	v, err := p.values(folder)
	if err != nil {
		return nil, err
	}
	paths := []string{filepath.Join(folder, "controller.yaml"), filepath.Join(folder, "first.yaml")}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists; remove it, or name another folder with --into", path)
		}
	}
	for _, path := range paths {
		var content bytes.Buffer
		if err := templates.ExecuteTemplate(&content, filepath.Base(path)+".tmpl", v); err != nil {
			return nil, err
		}
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(path, content.Bytes(), 0o644)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func (p *Project) values(folder string) (values, error) {
	v := values{Name: p.name, Package: p.main.pkg, Shipped: p.shipped.controller, Images: p.images, Probed: slices.Contains(p.main.flags, probeFlag)}
	from, err := filepath.Abs(folder)
	if err != nil {
		return v, err
	}
	to, err := filepath.Abs(p.dir)
	if err != nil {
		return v, err
	}
	if v.Dir, err = filepath.Rel(from, to); err != nil {
		return v, err
	}
	for _, argument := range arguments {
		if flag, _, _ := strings.Cut(argument[2:], "="); slices.Contains(p.main.flags, flag) {
			v.Args = append(v.Args, argument)
		}
	}
	if slices.Contains(v.Args, "--leader-elect") && p.main.lease != "" && p.shipped.namespace() != "" {
		v.Lease = p.shipped.namespace() + "/" + p.main.lease
	}
	for _, s := range p.samples {
		manifest, err := yaml.Marshal(s.Object)
		if err != nil {
			return v, err
		}
		indented := strings.ReplaceAll(strings.TrimSuffix(string(manifest), "\n"), "\n", "\n      ")
		v.Samples = append(v.Samples, sampleValues{s.selector(), indented})
	}
	return v, nil
}

var plainText = regexp.MustCompile(`^[a-z./][\w./-]*$`)

// scalar quotes text wherever YAML would read it as something else, inside braces too.
func scalar(text string) string {
	if written, err := yaml.Marshal(text); err == nil && string(written) == text+"\n" && plainText.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
