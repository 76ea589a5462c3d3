package project

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lockstep/lockstep/internal/images"
)

// managerFolders are where a project's manager usually is, the most telling first.
var managerFolders = []string{"manager", "controller-manager", "operator", "controller", "cmd", "."}

// mapImages pairs images with the main packages that they are named after, and the first of the rest with the
// manager, which it also returns.
func mapImages(name string, objects []*unstructured.Unstructured, mains []string) (mapping images.Mapping, manager string) {
	manager = mains[0]
	for _, folder := range slices.Backward(append([]string{name}, managerFolders...)) {
		if i := slices.IndexFunc(mains, func(pkg string) bool { return path.Base(pkg) == folder }); i >= 0 {
			manager = mains[i]
		}
	}
	mapping = images.Mapping{}
	var unnamed []images.Container
	for _, object := range objects {
		if kind := object.GetKind(); kind == "Job" || kind == "CronJob" {
			continue // they run kubectl, as a rule
		}
		for _, container := range images.Containers(object) {
			if pkg := namesake(container.Image(), mains); pkg != "" {
				mapping[patternOf(container.Image())] = pkg
			} else {
				unnamed = append(unnamed, container)
			}
		}
	}
	if len(unnamed) > 0 && !slices.Contains(mapping.Packages(), manager) {
		// A sidecar may come first.
		i := slices.IndexFunc(unnamed, func(c images.Container) bool {
			container, _ := c["name"].(string)
			return slices.Contains(managerFolders, container) || strings.Contains(path.Base(c.Image()), name)
		})
		if i >= 0 || len(mapping) == 0 {
			mapping[patternOf(unnamed[max(i, 0)].Image())] = manager
		}
	}
	return mapping, manager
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
	if strings.Contains(name, "/") {
		return "*/" + path.Base(name)
	}
	return name
}
