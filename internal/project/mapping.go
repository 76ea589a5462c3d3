package project

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// managerNames are what a manager's folder and its container are usually called, the most telling first.
var managerNames = []string{"manager", "controller-manager", "operator", "controller"}

// built is a program, and the image that starts it.
type built struct {
	binary
	// content is nil if no Dockerfile builds it.
	content *images.Content
}

// findPrograms returns those that the Dockerfiles start, that of the root first.
func (p *Project) findPrograms(r *reader) (programs []built) {
	for _, name := range r.dockerfiles {
		image, err := r.readDockerfile(name)
		if err != nil {
			p.Notes = append(p.Notes, "a file is left out: "+err.Error())
			continue
		}
		main, entrypoint := r.main(image)
		if main.pkg == "" || isPlugin(main.pkg) || slices.ContainsFunc(programs, func(b built) bool { return b.pkg == main.pkg }) {
			continue
		}
		if len(image.entrypoint) > 0 && len(entrypoint) > 0 && entrypoint[0] != image.entrypoint[0] {
			p.Notes = append(p.Notes, fmt.Sprintf("the entry point %s needs a program that cannot run here, so %s is started directly", image.entrypoint[0], entrypoint[0]))
		}
		programs = append(programs, built{main, new(image.content(entrypoint))})
	}
	return programs
}

func isPlugin(pkg string) bool { return strings.HasPrefix(path.Base(pkg), "kubectl") }

// chooseManager goes by the build files, and says so where it has to guess.
func (p *Project) chooseManager(r *reader, programs []built) built {
	candidates := programs
	if len(candidates) == 0 {
		for _, one := range r.prebuilt() {
			if !isPlugin(one.pkg) && !slices.ContainsFunc(candidates, func(b built) bool { return b.pkg == one.pkg }) {
				candidates = append(candidates, built{binary: one})
			}
		}
	}
	if len(candidates) == 0 {
		for _, pkg := range r.mains {
			candidates = append(candidates, built{binary: binary{pkg: pkg}})
		}
	}
	if len(candidates) == 1 || len(programs) > 0 && exists(path.Join(r.dir, "Dockerfile")) {
		return candidates[0]
	}
	rank := func(b built) int {
		names := slices.Concat(managerNames, []string{p.name})
		switch i := slices.Index(names, path.Base(b.pkg)); {
		case i >= 0:
			return i
		case b.pkg == "." || b.pkg == "./cmd":
			return len(names)
		case isPlugin(b.pkg):
			return len(names) + 2
		}
		return len(names) + 1
	}
	best := slices.MinFunc(candidates, func(a, b built) int { return rank(a) - rank(b) })
	var others []string
	for _, candidate := range candidates {
		if candidate.pkg != best.pkg {
			others = append(others, candidate.pkg)
		}
	}
	p.Notes = append(p.Notes, fmt.Sprintf("no build file says which program is the manager, so %s is a guess; the others are %s", best.pkg, strings.Join(others, ", ")))
	return best
}

// mapImages pairs images with the main packages that they are named after, and the first of the rest with the manager.
func (p *Project) mapImages(r *reader, manager built, programs []built) images.Set {
	set := images.Set{Mapping: images.Mapping{}, Contents: map[string]images.Content{}}
	pair := func(image, pkg string) {
		set.Mapping[patternOf(image)] = pkg
		if i := slices.IndexFunc(programs, func(b built) bool { return b.pkg == pkg }); i >= 0 {
			set.Contents[patternOf(image)] = *programs[i].content
		}
	}
	var unnamed []images.Container
	for _, container := range deployedContainers(p.shipped.objects) {
		switch named := namesake(container.Image(), r.mains); {
		case container.ImportPath() != "" && r.mainAt(container.ImportPath()) != "":
			pair(strings.ToLower(container.Image()), r.mainAt(container.ImportPath()))
		case named != "" && (len(programs) == 0 || slices.ContainsFunc(programs, func(b built) bool { return b.pkg == named })):
			pair(container.Image(), named)
		default:
			unnamed = append(unnamed, container)
		}
	}
	if len(unnamed) > 0 && !slices.Contains(set.Mapping.Packages(), manager.pkg) {
		// A sidecar may come first.
		i := slices.IndexFunc(unnamed, func(c images.Container) bool {
			container, _ := c["name"].(string)
			return slices.Contains(managerNames, container) || strings.Contains(path.Base(c.Image()), p.name)
		})
		if i >= 0 || len(set.Mapping) == 0 {
			pair(unnamed[max(i, 0)].Image(), manager.pkg)
		}
	}
	return set
}

// deployedContainers leaves out those of Jobs, which run kubectl as a rule.
func deployedContainers(objects []*unstructured.Unstructured) (containers []images.Container) {
	for _, object := range objects {
		if kind := object.GetKind(); kind != "Job" && kind != "CronJob" {
			containers = append(containers, images.Containers(object)...)
		}
	}
	return containers
}

// namesake returns the main package with the longest name that the image's ends in, or "".
func namesake(image string, mains []string) (best string) {
	for _, pkg := range mains {
		folder := path.Base(pkg)
		if strings.HasSuffix("-"+path.Base(images.Name(image)), "-"+folder) && (best == "" || len(folder) > len(path.Base(best))) {
			best = pkg
		}
	}
	return best
}

// patternOf leaves the registry open, which differs between a project's releases and its checkouts.
func patternOf(image string) string {
	name := images.Name(image)
	if parent := path.Dir(name); parent != "." && slices.Contains(managerNames, path.Base(name)) {
		return "*" + path.Base(parent) + "/" + path.Base(name) // another project's may have the same last part
	}
	if strings.Contains(name, "/") {
		return "*/" + path.Base(name)
	}
	return name
}

var namedImage = regexp.MustCompile(`(?i)(?:image|registry)[^"\n]*(?:"[^"\n]*"[^"\n]*)??"([\w-]+\.[\w.-]+/[\w./-]+)(?::[\w.-]+)?"`)

// workloads returns the Controllers of the catalogue that are nothing but an image which the project's code names.
func (r *reader) workloads() (names []string) {
	var mentioned []string
	for _, file := range r.code {
		for line := range strings.Lines(r.read(file)) {
			if !strings.Contains(line, "/") || !strings.Contains(line, `"`) || !strings.Contains(line, "mage") {
				continue
			}
			if found := namedImage.FindStringSubmatch(line); found != nil {
				mentioned = append(mentioned, found[1])
			}
		}
	}
	for _, name := range reconcilers.Names() {
		entry, _ := reconcilers.Lookup(name) // it is in the catalogue
		isMapped := func(image string) bool { _, mapped := entry.ImageSet().Package(image); return mapped }
		if entry.Kustomize == "" && !entry.MayHaveCharts() && slices.ContainsFunc(mentioned, isMapped) {
			names = append(names, name)
		}
	}
	return names
}
