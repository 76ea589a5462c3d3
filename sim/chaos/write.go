package chaos

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/scenarios"
)

// WriteScenario saves a [Standalone]'s scenario as YAML. Its patches are copied to a folder beside it, and
// Controller files are named from there, so that it can be committed.
func WriteScenario(path string, scenario scenarios.Scenario) error {
	scenario.Controllers = slices.Clone(scenario.Controllers)
	for i, use := range scenario.Controllers {
		if filepath.IsAbs(use.Use) {
			folder, err := filepath.Abs(filepath.Dir(path))
			if err == nil {
				use.Use, err = filepath.Rel(folder, use.Use)
			}
			if err != nil {
				return err
			}
			if scenario.Controllers[i].Use = use.Use; filepath.IsLocal(use.Use) {
				scenario.Controllers[i].Use = "./" + use.Use
			}
		}
		if use.Patch == "" {
			continue
		}
		patch, err := os.ReadFile(use.Patch)
		if err != nil {
			return err
		}
		copied := patchesFolder + "/" + digest(string(patch)) + ".patch"
		if err := atomicfile.Write(filepath.Join(filepath.Dir(path), copied), patch); err != nil {
			return err
		}
		scenario.Controllers[i].Patch = copied
	}
	content, err := toYAML(scenario)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return atomicfile.Write(path, content)
}

// toYAML goes by way of JSON, which is YAML too, and so keeps the order of the fields.
func toYAML[T scenarios.Scenario | specFault](file T) ([]byte, error) {
	data, err := json.Marshal(file)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	restyle(document.Content[0], 0)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

var (
	startsAsText = regexp.MustCompile(`^([A-Za-z$]|[0-9]+[hms])`)
	// Manifests are read as YAML 1.1, where these are not text.
	oldKeywords = []string{"y", "n", "yes", "no", "on", "off"}
)

// restyle keeps on one line what is short and nested, and returns the node's width on one line.
func restyle(node *yaml.Node, depth int) (width int) {
	const longestLine = 90
	if node.Kind == yaml.ScalarNode {
		if startsAsText.MatchString(node.Value) && !slices.Contains(oldKeywords, strings.ToLower(node.Value)) {
			node.Style = 0
		}
		return len(node.Value)
	}
	for _, child := range node.Content {
		width += restyle(child, depth+1) + 2
	}
	if depth == 0 || width > longestLine {
		node.Style = 0
	}
	return width
}
