package scenarios

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/reconcilers"
	"github.com/lockstep/lockstep/internal/yamlfile"
)

// program is a Controller that runs in a variant.
type program struct {
	*reconcilers.Controller
	use      string
	replicas int
}

// programs holds what runs in a variant, by name.
type programs map[string]program

// unresolved stands in programs for a Controller that could not be read, and so might have any name.
const unresolved = ""

func controlPlane() programs { return maps.Clone(readControlPlane()) }

var readControlPlane = sync.OnceValue(func() programs {
	running := programs{}
	for _, name := range reconcilers.ControlPlane() {
		controller, _ := reconcilers.Lookup(name) // the catalogue is embedded, and has these
		running[name] = program{Controller: &controller, use: name, replicas: 1}
	}
	return running
})

func checkKubernetes(at place, version string) {
	if version == "" {
		return
	}
	_, err := controlPlane()[reconcilers.APIServer].Adjust(version, nil, nil)
	at.report(err)
}

// resolveControllers checks the entries, adds their programs to running, and returns them with absolute paths.
func (p *planner) resolveControllers(list place, entries []ControllerUse, running programs) []ControllerUse {
	var resolved []ControllerUse
	var places []place
	for i, entry := range entries {
		at := list.item(i)
		at.key("replicas").optionalCount(entry.Replicas, MaxReplicas)
		single := entry.Use == reconcilers.Etcd || entry.Use == reconcilers.APIServer
		at.forbid(entry.Use+" runs as one replica", key{"replicas", single && entry.Replicas > 1})
		if entry.Patch != "" {
			checkDiff(at.key("patch"), p.locate(entry.Patch))
			entry.Patch = absolute(p.locate(entry.Patch))
		}
		controller, use, ok := p.findController(at.key("use"), entry.Use)
		if !ok {
			running[unresolved] = program{}
			continue
		}
		entry.Use = use
		other, taken := running[controller.Name]
		if taken && other.use != use || slices.ContainsFunc(resolved, func(e ControllerUse) bool { return e.Use == use }) {
			at.key("use").failf("there is already a controller called %q", controller.Name)
			continue
		}
		checkAdjustment(at, controller, entry.Version, entry.Config, entry.Args)
		at.forbid("an executable has no source to patch", key{"patch", entry.Patch != "" && controller.Source.Executable != ""})
		running[controller.Name] = program{Controller: &controller, use: use, replicas: 1}
		resolved, places = append(resolved, entry), append(places, at.key("use"))
	}
	for i, at := range places {
		resolved = append(resolved, running.require(at, resolved[i].Use, nil)...)
	}
	return resolved
}

// require adds the Controllers that one requires, unless one of the same name runs, and returns their entries.
func (running programs) require(at place, use string, chain []string) (added []ControllerUse) {
	controller, _ := reconcilers.Resolve(use, "") // it has been read
	if chain = append(chain, controller.Name); slices.Contains(chain[:len(chain)-1], controller.Name) {
		at.failf("Controllers require each other: %s", strings.Join(chain, " requires "))
		return nil
	}
	for _, wanted := range controller.Requires {
		required, err := reconcilers.Resolve(wanted, "")
		if err != nil {
			if !filepath.IsAbs(wanted) || isFile(at, wanted) {
				at.report(err)
			}
			running[unresolved] = program{}
			continue
		}
		if _, runs := running[required.Name]; !runs {
			running[required.Name] = program{Controller: &required, use: wanted, replicas: 1}
			added = append(added, ControllerUse{Use: wanted})
		}
		added = append(added, running.require(at, running[required.Name].use, chain)...)
	}
	return added
}

func (p *planner) findController(at place, use string) (controller reconcilers.Controller, absoluteUse string, ok bool) {
	if !at.required(use) {
		return controller, "", false
	}
	if !strings.ContainsAny(use, "./") {
		controller, err := reconcilers.Lookup(use)
		at.report(err)
		return controller, use, err == nil
	}
	path := p.locate(use)
	if !isFile(at, path) {
		return controller, "", false
	}
	controller, err := reconcilers.Load(path)
	at.report(err)
	return controller, absolute(path), err == nil
}

// checkAdjustment tries each change by itself, to blame the right key.
func checkAdjustment(at place, controller reconcilers.Controller, version string, config map[string]any, args []string) {
	_, err := controller.Adjust(version, nil, nil)
	at.key("version").report(err)
	_, err = controller.Adjust("", config, nil)
	at.key("config").report(err)
	_, err = controller.Adjust("", nil, args)
	at.key("args").report(err)
}

func checkDiff(at place, path string) {
	if !isFile(at, path) {
		return
	}
	data, err := yamlfile.ReadBytes(path)
	if err != nil {
		at.failf("%s: %s", path, fileProblem(path, err))
	} else if text := yamlfile.Text(data); !bytes.Contains(text, []byte("\n@@ ")) && !bytes.Contains(text, []byte("diff --git ")) {
		at.failf("%s is not a unified diff; make one with git diff or diff -u", path)
	}
}

// isFile checks that a path which a scenario names is a regular file. Reading anything else could block.
func isFile(at place, path string) bool {
	switch info, err := os.Stat(path); {
	case err != nil:
		at.failf("%s: %s", path, fileProblem(path, err))
	case !info.Mode().IsRegular():
		at.failf("%s is not a regular file", path)
	default:
		return true
	}
	return false
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func mergeControllers(base, over []ControllerUse) []ControllerUse {
	merged := slices.Clone(base)
	for _, change := range over {
		i := slices.IndexFunc(merged, func(entry ControllerUse) bool { return entry.Use == change.Use })
		if i < 0 {
			merged = append(merged, change)
			continue
		}
		entry := &merged[i]
		entry.Version = cmp.Or(change.Version, entry.Version)
		entry.Replicas = cmp.Or(change.Replicas, entry.Replicas)
		entry.Patch = cmp.Or(change.Patch, entry.Patch)
		entry.Config = reconcilers.MergeConfig(entry.Config, change.Config)
		if change.Args != nil {
			entry.Args = change.Args
		}
	}
	for i := range merged {
		merged[i].Replicas = max(merged[i].Replicas, 1)
	}
	return merged
}

func (running programs) countReplicas(entries []ControllerUse) {
	for name, program := range running {
		if i := slices.IndexFunc(entries, func(entry ControllerUse) bool { return entry.Use == program.use }); i >= 0 {
			program.replicas = entries[i].Replicas
			running[name] = program
		}
	}
}

func (running programs) names() []string { return slices.Sorted(maps.Keys(running)) }

// checkProcess checks a name such as kueue, kueue/0, kueue/leader or cert-manager/webhook/0, and returns its program if it is known.
func (running programs) checkProcess(at place, process string) (_ program, known bool) {
	name, replica, hasReplica := strings.Cut(process, "/")
	found, known := running[name]
	if _, unsure := running[unresolved]; !at.required(name) || unsure {
		return found, false
	}
	if !known {
		return found, oneOf(at, "process", name, running.names()...)
	}
	replicas := []string{"leader", "0", "1", "2", "3", "4", "5", "6", "7", "8"}
	if parts := found.ImageSet().Programs(name); len(parts) > 1 && hasReplica {
		var part string
		part, replica, hasReplica = strings.Cut(replica, "/")
		if name += "/" + part; !oneOf(at, "program", name, parts...) {
			return found, true
		}
	}
	// Only the cluster knows how many pods there will be.
	if len(found.Images) == 0 {
		replicas = replicas[:1+min(found.replicas, MaxReplicas)]
	}
	if hasReplica && !slices.Contains(replicas, replica) {
		at.failf("%s has no replica %q; the choices are %s/%s", name, replica, name, strings.Join(replicas, ", "+name+"/"))
	}
	return found, true
}
