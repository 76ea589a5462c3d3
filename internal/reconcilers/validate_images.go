package reconcilers

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/lockstep/lockstep/internal/images"
)

func (c Controller) imageProblems() (ps problems) {
	packageOf := map[string]string{}
	checkPackage := func(at *field.Path, pkg string) {
		program := c.ImageSet().Program(c.Name, pkg)
		switch other, taken := packageOf[program]; {
		case pkg == "" || !isOnePackage(pkg):
			ps.add(at, "%q is not one package, such as ./cmd", pkg)
		case taken && other != pkg:
			ps.add(at, "%s and %s would both run as %s; give one of them a Controller of its own", other, pkg, program)
		}
		packageOf[program] = pkg
	}
	for _, pattern := range slices.Sorted(maps.Keys(c.Images)) {
		switch at := field.NewPath("images", pattern); {
		case pattern == "":
			ps.add(field.NewPath("images"), "an image is empty")
		case images.Name(pattern) != pattern:
			ps.add(at, "leave out the tag and the digest, as in %q", images.Name(pattern))
		default:
			checkPackage(at, c.Images[pattern])
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(c.Contents)) {
		at, content := field.NewPath("contents", pattern), c.Contents[pattern]
		if c.Images[pattern] == "" {
			ps.add(at, "images has no such pattern")
		}
		for _, name := range slices.Sorted(maps.Keys(content.Programs)) {
			checkInImage(&ps, at.Child("programs", name), name)
			checkPackage(at.Child("programs", name), content.Programs[name])
		}
		for _, name := range slices.Sorted(maps.Keys(content.Files)) {
			checkInImage(&ps, at.Child("files", name), name)
			if from := content.Files[name]; !filepath.IsLocal(from) || path.Clean(from) == "." {
				ps.add(at.Child("files", name), "%q is not a file or a folder inside the source", from)
			}
		}
	}
	if len(c.Images) == 0 {
		return ps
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

func checkInImage(ps *problems, at *field.Path, name string) {
	if !path.IsAbs(name) || path.Clean(name) != name {
		ps.add(at, "a path in an image is absolute and clean, such as /manager")
	}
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
