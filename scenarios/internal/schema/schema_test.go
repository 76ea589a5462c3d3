package schema_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/scenarios/internal/schema"
)

var update = flag.Bool("update", false, "rewrite schema.json")

const (
	root       = "../../.."
	schemaFile = root + "/scenarios/schema.json"
)

func TestSchemaIsCurrent(t *testing.T) {
	g := NewWithT(t)
	generated, err := schema.Generate(root)
	g.Expect(err).NotTo(HaveOccurred())
	if *update {
		g.Expect(os.WriteFile(schemaFile, generated, 0o644)).To(Succeed())
	}
	committed, err := os.ReadFile(schemaFile)
	g.Expect(err).NotTo(HaveOccurred())
	if !bytes.Equal(committed, generated) {
		t.Error("scenarios/schema.json is out of date; run: go generate ./scenarios")
	}
}

func TestSchemaAcceptsTheLibrary(t *testing.T) {
	for pattern, kind := range map[string]string{"scenarios/*/*.yaml": "Scenario", "internal/reconcilers/catalogue/*.yaml": "Controller"} {
		g := NewWithT(t)
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		g.Expect(paths).NotTo(BeEmpty())
		validator := validatorFor(g, kind)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			if document := parse(g, string(data)); document["kind"] == kind {
				g.Expect(validator.Validate(document).Errors).To(BeEmpty(), path)
			}
		}
	}
}

func TestSchemaRejectsMistakes(t *testing.T) {
	g := NewWithT(t)
	validator := validatorFor(g, "Scenario")
	errorsWith := func(step string) []error {
		return validator.Validate(parse(g, "{apiVersion: lockstep/v1, kind: Scenario, name: a, steps: ["+step+"]}")).Errors
	}
	g.Expect(errorsWith("{sleep: 1m30s}, {heal: outage}, {kill: {process: etcd}}")).To(BeEmpty())
	for _, step := range []string{"{slep: 1s}", "{sleep: '5'}", "{keep: {object: pods}}", "{inject: {name: a, do: explode}}"} {
		g.Expect(errorsWith(step)).NotTo(BeEmpty(), step)
	}
}

func parse(g Gomega, text string) (document map[string]any) {
	g.Expect(yaml.Unmarshal([]byte(text), &document)).To(Succeed())
	return document
}

// validatorFor inlines the references, which Kubernetes' validator does not follow.
func validatorFor(g Gomega, kind string) *validate.SchemaValidator {
	data, err := schema.Generate(root)
	g.Expect(err).NotTo(HaveOccurred())
	definitions := parse(g, string(data))["definitions"].(map[string]any)
	var inline func(value any) any
	inline = func(value any) any {
		switch value := value.(type) {
		case map[string]any:
			if reference, ok := value["$ref"].(string); ok {
				return inline(definitions[filepath.Base(reference)])
			}
			for key, child := range value {
				value[key] = inline(child)
			}
		case []any:
			for i, child := range value {
				value[i] = inline(child)
			}
		}
		return value
	}
	data, err = json.Marshal(inline(definitions[kind]))
	g.Expect(err).NotTo(HaveOccurred())
	var inlined spec.Schema
	g.Expect(json.Unmarshal(data, &inlined)).To(Succeed())
	return validate.NewSchemaValidator(&inlined, nil, "", strfmt.Default)
}
