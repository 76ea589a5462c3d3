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

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"scalar": scalar, "flow": flow}).ParseFS(templateFiles, "templates/*"))

// values fill the templates.
type values struct {
	reconcilers.Controller
	Samples []sampleValues
	// ReportsStatus says that one of them does.
	ReportsStatus bool
}

type sampleValues struct {
	Variant, File, Selector string
	Manifests               []string
	ReportsStatus           bool
}

// WriteFiles creates controller.yaml and first.yaml in a folder, and returns their paths. If either exists,
// it writes neither.
func (p *Project) WriteFiles(folder string) ([]string, error) {
	paths := []string{filepath.Join(folder, ControllerFile), filepath.Join(folder, "first.yaml")}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists; remove it, or name another folder with --into", path)
		}
	}
	return paths, errors.Join(p.write(paths[0]), p.write(paths[1]))
}

// write fills the template that has the file's name.
func (p *Project) write(file string) error {
	v, err := p.values(filepath.Dir(file))
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := templates.ExecuteTemplate(&content, filepath.Base(file)+".tmpl", v); err != nil {
		return err
	}
	return atomicfile.Write(file, content.Bytes())
}

func (p *Project) values(folder string) (values, error) {
	v := values{Controller: p.shipped.controller}
	from, err := filepath.Abs(folder)
	if err != nil {
		return v, err
	}
	to, err := filepath.Abs(p.dir)
	if err != nil {
		return v, err
	}
	if v.Source.Dir, err = filepath.Rel(from, to); err != nil {
		return v, err
	}
	for _, kind := range p.Kinds {
		if len(kind.Samples) == 0 {
			continue
		}
		s := kind.Samples[0]
		one := sampleValues{Variant: s.Variant(p.Kinds), File: s.File, Selector: s.Selector(), ReportsStatus: s.Schema.ReportsStatus()}
		for _, object := range append(slices.Clip(s.Needs), s) {
			manifest, err := yaml.Marshal(object.Object)
			if err != nil {
				return v, err
			}
			one.Manifests = append(one.Manifests, strings.ReplaceAll(strings.TrimSuffix(string(manifest), "\n"), "\n", "\n        "))
		}
		v.Samples, v.ReportsStatus = append(v.Samples, one), v.ReportsStatus || one.ReportsStatus
	}
	return v, nil
}

// Variant is a name for the sample's kind that none of the others has.
func (s Sample) Variant(all []Kind) string {
	if len(slices.DeleteFunc(slices.Clone(all), func(k Kind) bool { return k.Name != s.GetKind() })) > 1 {
		return controllerName(s.GroupVersionKind().GroupKind().String())
	}
	return strings.ToLower(s.GetKind())
}

// flow writes a list of texts on one line.
func flow(texts []string) string {
	var items []string
	for _, text := range texts {
		items = append(items, scalar(text))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

var plainText = regexp.MustCompile(`^[a-z./][\w./-]*$`)

// scalar quotes text wherever YAML would read it as something else, inside braces too.
func scalar(text string) string {
	if written, err := yaml.Marshal(text); err == nil && string(written) == text+"\n" && plainText.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
