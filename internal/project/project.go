// Package project reads what an operator's project ships, and writes its Controller file and a first scenario.
package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// Project is what Lockstep needs to know of one.
type Project struct {
	// Notes say what the user should look at.
	Notes []string

	dir, name string
	shipped   shipment
	samples   []sample
	// images is empty for a manager that runs as a plain process, and main is then that.
	images images.Mapping
	main   program
}

// Read looks at the project in dir, and changes nothing. With asProcess, its manager does not run in a pod.
func Read(dir string, asProcess bool) (*Project, error) {
	tree, err := walk(dir)
	if err != nil {
		return nil, err
	}
	if len(tree.mains) == 0 {
		return nil, fmt.Errorf("%s has no main package; run this in the root of the operator's Go module", dir)
	}
	described, err := readProjectFile(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{dir: dir, name: controllerName(cmp.Or(described.ProjectName, moduleName(dir)))}
	if p.shipped, err = findShipment(dir, p.name, tree); err != nil {
		return nil, err
	}
	if len(p.shipped.crds) == 0 && slices.ContainsFunc(described.Resources, func(r resource) bool { return r.API != nil }) {
		return nil, fmt.Errorf("%s has no CRD, though PROJECT lists an API; run make manifests first", p.shipped.path)
	}
	for _, mistake := range p.shipped.passedOver {
		p.Notes = append(p.Notes, "a file is left out: "+mistake.Error())
	}
	mapping, manager := mapImages(p.name, p.shipped.objects, tree.mains)
	switch {
	case asProcess:
	case len(mapping) == 0:
		p.Notes = append(p.Notes, p.shipped.path+" deploys no container, so "+manager+" runs as a plain process")
	case p.shipped.needsCertManager():
		p.Notes = append(p.Notes, "the manager runs as a plain process, with a certificate from Lockstep in place of cert-manager's; "+
			"docs/operators.md says how to run it in its pod")
	default:
		p.images = mapping
	}
	if groups := p.shipped.addOnGroups(); len(groups) > 0 {
		p.shipped.controller.OptionalGroups = groups
		p.Notes = append(p.Notes, "nothing serves "+strings.Join(groups, ", ")+", so those objects are left out; see optionalGroups in the Controller file")
	}
	if len(p.images) == 0 {
		p.shipped.controller.ServiceAccount = p.shipped.managerAccount(mapping, manager)
		if p.main, err = readProgram(dir, manager); err != nil {
			return nil, err
		}
		if !slices.Contains(p.main.flags, probeFlag) {
			p.Notes = append(p.Notes, "the program has no flag --"+probeFlag+"; add its readiness probe to the Controller file as ready")
		}
	}
	return p, p.readSamples(tree.samples)
}

// projectFile is the part of kubebuilder's PROJECT that is read.
type projectFile struct {
	ProjectName string     `json:"projectName"`
	Resources   []resource `json:"resources"`
}

type resource struct {
	// API is set for a type that the project defines.
	API *struct{} `json:"api"`
}

// readProjectFile returns nothing if there is none.
func readProjectFile(dir string) (described projectFile, err error) {
	path := filepath.Join(dir, "PROJECT")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return described, nil
	}
	if err == nil {
		err = yaml.Unmarshal(yamlfile.Text(content), &described)
	}
	if err != nil {
		return described, fmt.Errorf("%s: %w", path, err)
	}
	return described, nil
}

// moduleName is the last part of the module's path, or else the folder's name.
func moduleName(dir string) string {
	content, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // the module may begin further up
	if prefix, _, _ := module.SplitPathVersion(modfile.ModulePath(content)); prefix != "" {
		return path.Base(prefix)
	}
	full, _ := filepath.Abs(dir) // it has been walked
	return filepath.Base(full)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func controllerName(projectName string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(projectName), "-"), "-")
	taken := []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "scenario", "lockstep", "director"}
	if slices.Contains(taken, name) {
		return name + "-operator"
	}
	return cmp.Or(strings.TrimRight(name[:min(len(name), 53)], "-"), "operator") // Helm takes no longer one
}
