package reconcilers

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/lockstep/lockstep/internal/images"
)

func (c Controller) imageProblems() (ps problems) {
	if len(c.Images) == 0 {
		return nil
	}
	mapping, packageOf := images.Mapping(c.Images), map[string]string{}
	for _, pattern := range slices.Sorted(maps.Keys(mapping)) {
		at, pkg := field.NewPath("images", pattern), mapping[pattern]
		program := mapping.Program(c.Name, pkg)
		switch other, taken := packageOf[program]; {
		case pattern == "":
			ps.add(field.NewPath("images"), "an image is empty")
		case images.Name(pattern) != pattern:
			ps.add(at, "leave out the tag and the digest, as in %q", images.Name(pattern))
		case pkg == "" || !isOnePackage(pkg):
			ps.add(at, "%q is not one package, such as ./cmd", pkg)
		case taken && other != pkg:
			ps.add(at, "%s and %s would both run as %s; give one of them a Controller of its own", other, pkg, program)
		}
		packageOf[program] = pkg
	}
	if slices.Contains(ControlPlane(), c.Name) {
		ps.add(field.NewPath("images"), "the control plane does not run in pods")
	}
	if c.Source.Executable != "" {
		ps.add(field.NewPath("source"), "images needs Go source, as a dir or a module")
	}
	if c.Source.Package != "" {
		ps.add(field.NewPath("source", "package"), "images names the main packages; leave this out")
	}
	if c.Ready != "" {
		ps.add(field.NewPath("ready"), "with images, the pod's own probes say when it is ready")
	}
	if c.ServiceAccount != "" {
		ps.add(field.NewPath("serviceAccount"), "with images, a program has the service account of its pod")
	}
	if len(c.CertDirs) > 0 {
		ps.add(field.NewPath("certDirs"), "with images, certificates come from the pod's own volumes")
	}
	return ps
}

// settingProblems covers what a scenario can adjust of a Controller with images.
func (c Controller) settingProblems() (ps problems) {
	if len(c.Images) == 0 {
		return nil
	}
	if len(c.Config) > 0 {
		ps.add(field.NewPath("config"), "with images, a program reads what its manifests mount; change those, or the chart's values")
	}
	several := len(images.Mapping(c.Images).Packages()) > 1
	c.Config, c.Ready = nil, ""
	c.rewrite(func(at *field.Path, text string) any {
		_, err := substitute(text, func(name string) (string, error) {
			return "", fmt.Errorf("with images, ${%s} has no value: the pod has its own address, ports and files", name)
		})
		if several && at.String() != "ready" {
			err = errors.New("it would go to each of several programs; change the manifests, or the chart's values")
		}
		if err != nil {
			ps = append(ps, problem{at, err})
		}
		return text
	})
	return ps
}
