package reconcilers

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type problem struct {
	at  *field.Path
	err error
}

func (p problem) Error() string { return fmt.Sprintf("%s: %v", p.at, p.err) }

type problems []problem

func (ps *problems) add(at *field.Path, format string, args ...any) {
	*ps = append(*ps, problem{at, fmt.Errorf(format, args...)})
}

// Validate reports everything that is wrong with c. [Load] and [Lookup] have
// done so already; it is for Controllers built in Go.
func (c Controller) Validate() error {
	var errs []error
	for _, p := range c.problems() {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

func (c Controller) problems() problems {
	var ps problems
	if len(validation.IsDNS1123Label(c.Name)) > 0 {
		ps.add(field.NewPath("name"), "%q is not a name: use lower-case letters, digits and dashes", c.Name)
	}
	c.Source.check(&ps)
	ps = slices.Concat(ps, c.variableProblems(), c.imageProblems(), c.settingProblems())
	if c.Helm != nil && c.Helm.Chart == "" {
		ps.add(field.NewPath("helm"), "needs a chart")
	}
	for i, use := range c.Requires {
		if at := field.NewPath("requires").Index(i); use == c.Name || slices.Contains(ControlPlane(), use) {
			ps.add(at, "%s runs anyway", use)
		} else if err := checkInCatalogue(use); err != nil && !namesFile(use) {
			ps.add(at, "%w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			ps.add(field.NewPath("env", name), "%q cannot name an environment variable", name)
		}
	}
	if c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		ps.add(field.NewPath("namespace"), "%q is not a namespace: use lower-case letters, digits and dashes", c.Namespace)
	}
	for i, dir := range c.CertDirs {
		if !path.IsAbs(dir) || slices.Contains(strings.Split(dir, "/"), "..") {
			ps.add(field.NewPath("certDirs").Index(i), "%q must be absolute and free of \"..\"", dir)
		}
	}
	if c.Ready != "" && !isProbeURL(c.Ready) {
		ps.add(field.NewPath("ready"), "%q is not a URL such as http://${HOST}:${HEALTH_PORT}/readyz", c.Ready)
	}
	if c.Lease != "" && !isNamespacedName(c.Lease) {
		ps.add(field.NewPath("lease"), "%q is not spelled namespace/name", c.Lease)
	}
	if c.ServiceAccount != "" && !isNamespacedName(c.ServiceAccount) {
		ps.add(field.NewPath("serviceAccount"), "%q is not spelled namespace/name", c.ServiceAccount)
	}
	for i, group := range c.OptionalGroups {
		if len(validation.IsDNS1123Subdomain(group)) > 0 || !strings.Contains(group, ".") {
			ps.add(field.NewPath("optionalGroups").Index(i), "%q is not the API group of an add-on, such as monitoring.coreos.com, without a version", group)
		}
	}
	for _, list := range c.manifestLists() {
		if i := slices.Index(list.paths, ""); i >= 0 {
			ps.add(field.NewPath(list.key).Index(i), "the path is empty")
		}
	}
	return ps
}

type manifestList struct {
	key   string
	paths []string
}

func (c Controller) manifestLists() []manifestList {
	return []manifestList{{"crds", c.CRDs}, {"webhooks", c.Webhooks}, {"manifests", c.Manifests}}
}

var buildTag = regexp.MustCompile(`^[\w.]+$`)

func (s Source) check(ps *problems) {
	origins := slices.DeleteFunc([]string{s.Dir, s.Module, s.Executable}, func(origin string) bool { return origin == "" })
	switch {
	case len(origins) != 1:
		ps.add(field.NewPath("source"), "needs exactly one of dir, module and executable")
	case s.Executable != "":
		if s.Package != "" || len(s.LDFlags) > 0 || len(s.Tags) > 0 {
			ps.add(field.NewPath("source"), "an executable is not built, so it takes no package, ldflags or tags")
		}
	case s.Module != "" && s.Version == "":
		ps.add(field.NewPath("source"), "a module needs a version, such as v1.2.3")
	case s.Dir != "":
		if err := checkRef(s.Version); err != nil {
			ps.add(field.NewPath("source", "version"), "%w", err)
		}
	case s.Module != "":
		if err := checkVersion(s.Module, s.Version); err != nil {
			ps.add(field.NewPath("source", "version"), "%w", err)
		}
	}
	if !isOnePackage(s.Package) {
		ps.add(field.NewPath("source", "package"), "%q is not one package, such as ./cmd", s.Package)
	}
	if _, err := s.LinkerFlags(); err != nil {
		ps.add(field.NewPath("source", "ldflags"), "%w", err)
	}
	for i, tag := range s.Tags {
		if !buildTag.MatchString(tag) {
			ps.add(field.NewPath("source", "tags").Index(i), "%q is not a build tag", tag)
		}
	}
}

func isOnePackage(pkg string) bool {
	return !strings.HasPrefix(pkg, "-") && !strings.Contains(pkg, "...") && !path.IsAbs(pkg)
}

func isProbeURL(text string) bool {
	probe, err := url.Parse(reference.ReplaceAllString(text, "1"))
	return err == nil && (probe.Scheme == "http" || probe.Scheme == "https") && probe.Host != ""
}

func isNamespacedName(text string) bool {
	namespace, name, _ := strings.Cut(text, "/")
	return len(validation.IsDNS1123Label(namespace)) == 0 && len(validation.IsDNS1123Subdomain(name)) == 0
}
