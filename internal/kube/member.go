package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/images"
	"github.com/lockstep/lockstep/internal/kube/link"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// member is one Controller of the plan. It has one program or, with images, one for each main package.
type member struct {
	name, namespace string
	plan            link.Program
	images          images.Set
	programs        []*program
	// account is the one that its plain processes act as, and empty for an administrator.
	account types.NamespacedName
	// manifests are those of the version that is installed.
	manifests *manifests
	// leftOut has the objects of optional groups that nothing serves.
	leftOut []string

	// The rest is guarded by the cluster's mutex.

	// version is that of the manifests, and wanted the one that steps have asked for. Both are empty at first.
	version, wanted string
	// versionOf has the version whose manifests last named an image.
	versionOf map[string]string
}

// inPods reports whether kubelets start its programs.
func (m *member) inPods() bool { return len(m.images.Mapping) > 0 }

func (c *Cluster) addMember(plan link.Program) error {
	m := &member{name: plan.Controller.Name, plan: plan, images: plan.Controller.ImageSet(), versionOf: map[string]string{}}
	var err error
	if m.manifests, err = readManifests(plan.Manifests, m.inPods()); err != nil {
		return badinput.Mark(err)
	}
	// They are megabytes, which every fork of the director would carry.
	m.plan.Manifests = nil
	m.namespace = cmp.Or(plan.Controller.Namespace, metav1.NamespaceDefault)
	for _, name := range m.images.Programs(m.name) {
		m.programs = append(m.programs, &program{name: name, member: m, launcher: hostLauncher{c.options.Host}})
	}
	if !m.inPods() {
		if m.account, err = m.manifests.serviceAccount(plan.Controller); err != nil {
			return badinput.Mark(err)
		}
		if c.options.RealClock {
			m.plan.Controller = withPrivateEtcd(plan.Controller)
		}
		m.namespace = cmp.Or(plan.Controller.Namespace, m.account.Namespace, metav1.NamespaceDefault)
		p, err := c.newProgram(m)
		if err != nil {
			return err
		}
		m.programs = []*program{p}
	}
	c.members, c.programs = append(c.members, m), append(c.programs, m.programs...)
	return c.adapt(m, m.manifests, "")
}

// adapt readies the manifests of a version for the way in which the member runs.
func (c *Cluster) adapt(m *member, objects *manifests, version string) error {
	if m.inPods() {
		return c.update(func() error {
			for _, object := range objects.hosting {
				if object.GetKind() == "Service" {
					c.serviceOwners[m.keyOf(object)] = m
				}
			}
			return m.adjustWorkloads(objects, version)
		})
	}
	p := m.programs[0]
	objects.fillSecrets(p.certFiles)
	return c.update(func() (err error) {
		p.servesWebhooks, err = c.router.route(m.name, objects)
		return err
	})
}

func (m *member) keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(object.GetNamespace(), m.namespace), Name: object.GetName()}
}

func (m *member) isMapped(container images.Container) bool {
	_, mapped := m.images.Package(container.Image())
	return mapped
}

// adjustWorkloads adds the args, env and replicas of the Controller and the scenario to the workloads of its programs.
func (m *member) adjustWorkloads(objects *manifests, version string) error {
	controller, err := m.plan.Controller.Expand(func(string) (string, bool) { return "", false })
	if err != nil {
		return err
	}
	var others []string
	var found bool
	for _, workload := range objects.hosting {
		for _, container := range images.Containers(workload) {
			container.Resolve()
			if !m.isMapped(container) {
				others = append(others, images.Name(container.Image()))
				continue
			}
			found, m.versionOf[container.Image()] = true, version
			container.Add(controller.Args, controller.Env)
			if kind := workload.GetKind(); m.plan.Replicas > 1 && (kind == "Deployment" || kind == "StatefulSet") {
				_ = unstructured.SetNestedField(workload.Object, int64(m.plan.Replicas), "spec", "replicas") // it has a spec
			}
		}
	}
	if !found && len(others) > 0 {
		return fmt.Errorf("images matches no image of its manifests, which has %s; write one of those, with * for any text",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", "))
	}
	return nil
}

// upgrade installs the manifests of the version that a step has asked for, unless they are. It returns what is
// left to do once the programs run.
func (c *Cluster) upgrade(ctx context.Context, m *member) (finish func() error, err error) {
	var version string
	c.change(func() { version = m.wanted })
	if version == m.version {
		return func() error { return nil }, nil
	}
	objects, err := readManifests(m.plan.Upgrades[version], m.inPods())
	if err == nil && !m.inPods() {
		err = m.keepsAccount(objects)
	}
	if err == nil {
		err = c.adapt(m, objects, version)
	}
	if err == nil {
		c.change(func() { m.manifests, m.version = objects, version })
		err = c.install(ctx, m)
	}
	if err == nil {
		err = c.installWebhooks(ctx, m)
	}
	if err != nil {
		return nil, fmt.Errorf("upgrading %s to %s: %w", m.name, version, err)
	}
	return func() error { return c.finishInstalling(ctx, m) }, nil
}

// keepsAccount refuses an upgrade that would leave a plain process with the rights of the version before. Its token is for good.
func (m *member) keepsAccount(objects *manifests) error {
	account, err := objects.serviceAccount(m.plan.Controller)
	if err == nil && account != m.account {
		err = fmt.Errorf("a plain process cannot change its service account from %s to %s; run it in its pod, with images", m.account, account)
	}
	return badinput.Mark(err)
}

// advice says what a member that did not come up may be missing, or returns "".
func (m *member) advice() string {
	if len(m.leftOut) > 0 && m.inPods() {
		return fmt.Sprintf(". Nothing serves the kind of its %s: name the Controller that does in requires", strings.Join(m.leftOut, ", "))
	}
	if m.inPods() || slices.Contains(reconcilers.Names(), m.name) {
		return ""
	}
	for _, workload := range m.manifests.hosting {
		if containers := images.Containers(workload); len(containers) > 0 {
			return fmt.Sprintf(". Its %s %s was left out, and with it the container's args, env and mounts. To run it as it ships, "+
				"give the Controller images: {%q: %s}", workload.GetKind(), workload.GetName(),
				images.Name(containers[0].Image()), cmp.Or(m.plan.Controller.Source.Package, "."))
		}
	}
	return ""
}

// isRequired says that another member names this one of the catalogue, and so decides whether it runs.
func (c *Cluster) isRequired(m *member) bool {
	return slices.ContainsFunc(c.members, func(other *member) bool { return slices.Contains(other.plan.Controller.Requires, m.name) })
}

// NeverRun says which mapped programs no pod has run. The error is for a Controller of which none has.
func (c *Cluster) NeverRun() (notes []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		idle := slices.DeleteFunc(slices.Clone(m.programs), func(p *program) bool { return len(p.replicas) > 0 })
		for _, p := range idle {
			isMain := func(pkg string) bool { return m.images.Program(m.name, pkg) == p.name }
			if slices.ContainsFunc(m.images.Mapping.Packages(), isMain) && !c.isRequired(m) {
				notes = append(notes, p.name+" never ran: no container had an image that is mapped to it")
			}
		}
		if err == nil && len(idle) == len(m.programs) && !c.isRequired(m) {
			err = badinput.Errorf("no program of the Controller %s ever ran, so the run says nothing about it; "+
				"its manifests or a step must start a pod with one of its images (%s)", m.name, strings.Join(slices.Sorted(maps.Keys(m.images.Mapping)), ", "))
		}
	}
	return notes, err
}
