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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// UsualFolder is where a project keeps its Controller file and its scenarios.
const UsualFolder = "test/lockstep"

// ControllerFile is the name of the former.
const ControllerFile = "controller.yaml"

// Project is what Lockstep needs to know of one.
type Project struct {
	// Notes say what the user should look at.
	Notes []string
	// Kinds are its own.
	Kinds []Kind

	dir, name string
	shipped   shipment
}

// Name is that of its Controller.
func (p *Project) Name() string { return p.name }

// Objects are those that install it.
func (p *Project) Objects() []*unstructured.Unstructured { return p.shipped.objects }

// Read looks at the project in dir, and changes nothing. With asProcess, its manager does not run in a pod.
func Read(dir string, asProcess bool) (*Project, error) {
	p, found, err := readOperator(dir, asProcess)
	if err != nil {
		return nil, err
	}
	return p, p.readSamples(found.documents)
}

func readOperator(dir string, asProcess bool) (*Project, tree, error) {
	found, err := walk(dir)
	if err != nil {
		return nil, found, err
	}
	if len(found.mains) == 0 {
		return nil, found, fmt.Errorf("%s has no main package; run this in the root of the operator's Go module", dir)
	}
	described, err := readProjectFile(dir)
	if err != nil {
		return nil, found, err
	}
	r := &reader{tree: found, dir: dir}
	r.module, r.makefile = modfile.ModulePath([]byte(r.read("go.mod"))), parseMakefile(r.read("Makefile"))
	p := &Project{dir: dir, name: controllerName(cmp.Or(described.ProjectName, r.moduleName()))}
	if p.shipped, err = findShipment(dir, p.name, found); err != nil {
		return nil, found, err
	}
	if len(p.shipped.crds) == 0 && slices.ContainsFunc(described.Resources, func(r resource) bool { return r.API != nil }) {
		return nil, found, fmt.Errorf("%s has no CRD, though PROJECT lists an API; run make manifests first", p.shipped.path)
	}
	if p.shipped.whyNotUsual != "" && p.shipped.path != usualKustomization {
		p.Notes = append(p.Notes, usualKustomization+" "+p.shipped.whyNotUsual+", so "+p.shipped.path+" is installed")
	}
	if name := p.shipped.missingSecret(); name != "" {
		p.Notes = append(p.Notes, "its pods mount the Secret "+name+", which no manifest has; add a file with it to manifests in the Controller file")
	}
	for _, mistake := range p.shipped.passedOver {
		p.Notes = append(p.Notes, "a file is left out: "+mistake.Error())
	}
	return p, found, p.describe(r, asProcess)
}

// describe completes the Controller, which names the manifests so far.
func (p *Project) describe(r *reader, asProcess bool) error {
	programs := p.findPrograms(r)
	manager := p.chooseManager(r, programs)
	set := p.mapImages(r, manager, programs)
	c := &p.shipped.controller
	c.Name, c.Source.Tags, c.Source.LDFlags = p.name, manager.tags, manager.ldflags
	c.OptionalGroups, c.Namespace = p.shipped.addOnGroups(), cmp.Or(c.Namespace, p.shipped.intendedNamespace())
	if len(set.Mapping) == 0 && !asProcess {
		p.Notes = append(p.Notes, p.shipped.path+" deploys no container, so "+manager.pkg+" runs as a plain process")
	}
	if len(set.Mapping) == 0 || asProcess {
		if err := p.describeProcess(set.Mapping, manager); err != nil {
			return err
		}
	} else {
		c.Images, c.Contents, c.Requires = set.Mapping, set.Contents, r.workloads()
		if i := slices.Index(c.OptionalGroups, "cert-manager.io"); i >= 0 {
			c.OptionalGroups, c.Requires = slices.Delete(c.OptionalGroups, i, i+1), append(c.Requires, "cert-manager")
		}
	}
	if len(c.OptionalGroups) > 0 {
		p.Notes = append(p.Notes, "nothing serves "+strings.Join(c.OptionalGroups, ", ")+", so those objects are left out; see optionalGroups in the Controller file")
	}
	return nil
}

// Open is [Read] for a command that needs no file. It returns the project's own Controller file if there is one,
// and otherwise writes one into scratch.
func Open(dir, scratch string) (p *Project, controllerFile string, err error) {
	p, found, controllerFile, err := open(dir, scratch)
	if err != nil {
		return nil, "", err
	}
	return p, controllerFile, p.readSamples(found.documents)
}

// FindOperator is [Open] for a project that need not be an operator's. It returns "" for one that has no Controller
// file and does not deploy a program with CRDs.
func FindOperator(dir, scratch string) (controllerFile string, err error) {
	p, _, controllerFile, err := open(dir, scratch)
	if exists(filepath.Join(dir, UsualFolder, ControllerFile)) {
		return controllerFile, err
	}
	if err != nil || len(p.shipped.controller.Images) == 0 || len(p.shipped.crds) == 0 {
		return "", nil //nolint:nilerr // it is no operator
	}
	return controllerFile, nil
}

func open(dir, scratch string) (p *Project, found tree, controllerFile string, err error) {
	controllerFile = filepath.Join(dir, UsualFolder, ControllerFile)
	if !exists(controllerFile) {
		if p, found, err = readOperator(dir, false); err != nil {
			return nil, found, "", err
		}
		controllerFile = filepath.Join(scratch, ControllerFile)
		return p, found, controllerFile, p.write(controllerFile)
	}
	controller, err := reconcilers.Load(controllerFile)
	if err != nil {
		return nil, found, "", err
	}
	p = &Project{dir: dir, name: controller.Name}
	if p.shipped, err = readShipment(cmp.Or(controller.Source.Dir, dir), controllerFile, controller); err != nil {
		return nil, found, "", err
	}
	found, err = walk(dir)
	return p, found, controllerFile, err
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
func (r *reader) moduleName() string {
	if prefix, _, _ := module.SplitPathVersion(r.module); prefix != "" {
		return path.Base(prefix)
	}
	full, _ := filepath.Abs(r.dir) // it has been walked
	return filepath.Base(full)
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func controllerName(projectName string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(projectName), "-"), "-")
	taken := []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "scenario", "lockstep", "director", "test"}
	if slices.Contains(taken, name) {
		return name + "-operator"
	}
	return cmp.Or(strings.TrimRight(name[:min(len(name), 53)], "-"), "operator") // Helm takes no longer one
}
