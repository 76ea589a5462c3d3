// Package reconcilers describes the programs that Lockstep runs: the
// Controller file format, and the catalogue of Controllers that ships with it.
//
// A [Controller] is plain data. [Lookup] and [Load] read one, [Controller.Adjust]
// applies a scenario's changes, and [Controller.Expand] fills in its variables
// for one process. Package build compiles it.
package reconcilers

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/images"
)

// The apiVersion and kind of a Controller file.
const (
	APIVersion = "lockstep/v1"
	Kind       = "Controller"
)

// Controller says how to build, install and start one program or, with Images, an operator as it ships.
type Controller struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Name is what scenarios, faults and reports call the program.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Source      Source `json:"source"`
	// Images maps images to main packages of the source. In an image, * is any text, and the tag is left out.
	// With it, the manifests are applied whole, and the programs run in the pods that have those images.
	Images map[string]string `json:"images,omitempty"`
	// Contents say what else an image holds, by its pattern in Images.
	Contents map[string]images.Content `json:"contents,omitempty"`
	// Requires are the Controllers that must be up first: names in the catalogue, or files. Load makes those absolute.
	Requires []string `json:"requires,omitempty"`

	Args []string          `json:"args,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Config is untyped JSON, written to the file ${CONFIG}.
	Config map[string]any `json:"config,omitempty"`

	// Namespace is where the program believes it runs. It is created for it.
	Namespace string `json:"namespace,omitempty"`
	// ServiceAccount is the namespace/name that a plain process acts as, where its manifests leave that open.
	ServiceAccount string `json:"serviceAccount,omitempty"`
	// CertDirs are folders besides ${CERT_DIR} that get tls.crt, tls.key and
	// ca.crt. They are absolute, as the program spells them.
	CertDirs []string `json:"certDirs,omitempty"`
	// Ready is the URL of the program's readiness probe.
	Ready string `json:"ready,omitempty"`
	// Lease is the namespace/name of its leader-election Lease.
	Lease string `json:"lease,omitempty"`

	// Kustomize is a folder that yields CRDs, webhooks and RBAC as deployed.
	// It and the three lists of files and folders are relative to the source.
	Kustomize string   `json:"kustomize,omitempty"`
	CRDs      []string `json:"crds,omitempty"`
	Webhooks  []string `json:"webhooks,omitempty"`
	Manifests []string `json:"manifests,omitempty"`
	// Helm is a chart to render, as a release with the Controller's Name in its Namespace.
	Helm *Helm `json:"helm,omitempty"`
	// OptionalGroups are the API groups of add-ons that the program can do without, such as monitoring.coreos.com.
	// Where the cluster does not serve one, its objects are left out of the manifests.
	OptionalGroups []string `json:"optionalGroups,omitempty"`
	// Downloads has a file or folder, relative to the source, for each URL that the manifests name.
	Downloads map[string]string `json:"downloads,omitempty"`

	// Installation is what its charts are told. A run sets it.
	Installation Installation `json:"installation,omitzero" yamlfile:"-"`
}

// Installation is the cluster that a chart meets.
type Installation struct {
	// Kubernetes is empty for the catalogue's version.
	Kubernetes string `json:"kubernetes,omitempty"`
	// APIs are those of the CRDs that other Controllers have installed, as Helm spells them.
	APIs      []string `json:"apis,omitempty"`
	IsUpgrade bool     `json:"isUpgrade,omitempty"`
}

// ImageSet is empty for a plain process.
func (c Controller) ImageSet() images.Set { return images.Set{Mapping: c.Images, Contents: c.Contents} }

// MayHaveCharts is false if the Installation cannot matter.
func (c Controller) MayHaveCharts() bool { return c.Helm != nil || len(c.Manifests) > 0 }

// A rendered hook has HookAnnotation, which says whether it comes before or after the other objects.
const (
	HookAnnotation = "lockstep.invalid/hook"
	BeforeHook     = "before"
	AfterHook      = "after"
)

// Helm is a chart and its values.
type Helm struct {
	// Chart is a folder or an archive, relative to the source. For a chart whose Chart.yaml is generated, it
	// is the YAML file in its folder that stands for that.
	Chart string `json:"chart"`
	// Values is untyped JSON, which Helm merges over the chart's own.
	Values map[string]any `json:"values,omitempty"`
}

// Source says where a program comes from. Exactly one of Dir, Module and
// Executable is set.
type Source struct {
	// Dir is a folder of Go source, built as it is. Load makes it absolute.
	Dir string `json:"dir,omitempty"`
	// Module is the path of a Go module, downloaded at Version. For a Dir, a Version is a git ref.
	Module  string `json:"module,omitempty"`
	Version string `json:"version,omitempty"`
	// Package is the main package, as ./cmd or as an import path. Default: ".".
	Package string `json:"package,omitempty"`
	// Executable is a ready program, for the real clock only. Load makes a
	// path absolute; a bare name is looked up in PATH.
	Executable string `json:"executable,omitempty"`

	// LDFlags are joined with spaces and passed to the linker. They may hold
	// ${VERSION}, ${VERSION_MAJOR} and ${VERSION_MINOR}.
	LDFlags []string `json:"ldflags,omitempty"`
	Tags    []string `json:"tags,omitempty"`
}

// clone returns a copy that shares nothing with c that is ever changed.
func (c Controller) clone() Controller {
	for _, list := range []*[]string{&c.Args, &c.Requires, &c.CertDirs, &c.CRDs, &c.Webhooks, &c.Manifests, &c.OptionalGroups, &c.Source.LDFlags, &c.Source.Tags} {
		*list = slices.Clone(*list)
	}
	c.Env, c.Images = maps.Clone(c.Env), maps.Clone(c.Images)
	if c.Helm != nil {
		c.Helm = &Helm{Chart: c.Helm.Chart, Values: MergeConfig(c.Helm.Values, nil)}
	}
	c.Config = MergeConfig(c.Config, nil)
	return c
}
