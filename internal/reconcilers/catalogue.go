package reconcilers

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/spelling"
)

//go:embed catalogue/*.yaml
var catalogue embed.FS

// The catalogue's names for the control plane.
const (
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

// ControlPlane returns the programs that every cluster runs, in the order in which they start.
func ControlPlane() []string { return []string{Etcd, APIServer, ControllerManager, Scheduler} }

// Names returns the names in the catalogue, sorted.
func Names() []string {
	files, _ := catalogue.ReadDir("catalogue") // embedded, so it is there
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = strings.TrimSuffix(file.Name(), ".yaml")
	}
	slices.Sort(names)
	return names
}

// Lookup returns a Controller of the catalogue, at its default version.
// [Controller.Adjust] picks another.
func Lookup(name string) (Controller, error) {
	if err := checkInCatalogue(name); err != nil {
		return Controller{}, err
	}
	file := "catalogue/" + name + ".yaml"
	data, err := catalogue.ReadFile(file)
	if err != nil {
		return Controller{}, err
	}
	return parse(file, data)
}

func checkInCatalogue(name string) error {
	names := Names()
	if slices.Contains(names, name) {
		return nil
	}
	hint := cmp.Or(spelling.Hint(name, names), "; it has "+strings.Join(names, ", "))
	return fmt.Errorf("the catalogue has no controller %q%s", name, hint)
}
