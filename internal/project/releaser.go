package project

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"runtime"
	"strings"

	"sigs.k8s.io/yaml"
)

var (
	archTemplate = regexp.MustCompile(`\{\{\s*\.Arch\s*\}\}`)
	anyTemplate  = regexp.MustCompile(`\{\{.*?\}\}`)
)

// released returns the builds of GoReleaser and ko, whose files share these keys.
func (r *reader) released() (built []binary) {
	for _, name := range []string{".goreleaser.yaml", ".goreleaser.yml", "goreleaser.yaml", "goreleaser.yml", ".ko.yaml"} {
		var file struct {
			Builds []struct {
				Dir, Main, Binary string
				Tags, Ldflags     any
			}
		}
		if yaml.Unmarshal([]byte(r.read(name)), &file) != nil {
			continue
		}
		for _, build := range file.Builds {
			pkg := r.mainAt(path.Join(build.Dir, build.Main))
			if pkg == "" {
				continue
			}
			output := archTemplate.ReplaceAllString(cmp.Or(build.Binary, path.Base(path.Join(r.module, pkg))), runtime.GOARCH)
			built = append(built, binary{pkg: pkg, tags: knownTags(joined(build.Tags)), ldflags: knownStamps(joined(build.Ldflags)), output: "dist/" + output})
		}
	}
	return built
}

// joined takes a text or a list of them.
func joined(value any) string {
	if value == nil {
		return ""
	}
	return anyTemplate.ReplaceAllString(strings.Trim(fmt.Sprint(value), "[]"), unknown)
}
