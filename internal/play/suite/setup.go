package suite

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// setUpTools make a cluster, or put an operator into one.
	setUpTools = []string{"docker", "podman", "kind", "k3d", "minikube", "make", "helm", "kustomize", "ko"}
	skipSwitch = regexp.MustCompile(`(?i)(Getenv|LookupEnv|flag\.Bool(?:Var)?)\((?:&[\w.]+, )?"([\w.-]*(?:skip|existing)[\w.-]*)"`)
)

// adviceOn says how to do without a tool that the suite sets itself up with. It is empty for any other program.
func (s *Suite) adviceOn(program string) string {
	if !slices.Contains(setUpTools, path.Base(program)) {
		return ""
	}
	const needless = ". With --cluster, Lockstep makes the cluster and installs the operator, so the suite need not. "
	var switches []string
	folder := os.DirFS(s.Package.Dir)
	files, _ := fs.Glob(folder, "*.go") // the pattern is sound
	for _, file := range files {
		source, _ := fs.ReadFile(folder, file) // it has been compiled
		for _, found := range skipSwitch.FindAllStringSubmatch(string(source), -1) {
			if strings.HasPrefix(found[1], "flag") {
				switches = append(switches, "-"+found[2])
			} else {
				switches = append(switches, found[2]+"=true")
			}
		}
	}
	const guard = `wrap that step in: if os.Getenv("USE_EXISTING_CLUSTER") != "true" { … }, and set that variable`
	if len(switches) == 0 {
		return needless + "It has no switch for that, so " + guard
	}
	slices.Sort(switches)
	return needless + "Try its own " + strings.Join(slices.Compact(switches), " and ") + ", or " + guard
}
