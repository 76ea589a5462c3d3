package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/lockstep/lockstep/internal/yamlfile"
)

// sample is an object among a project's examples.
type sample struct{ unstructured.Unstructured }

// selector is how a scenario names it. The group tells it from a built-in kind of the same name.
func (s sample) selector() string {
	return strings.ToLower(s.GroupVersionKind().GroupKind().String()) + "/" + s.GetName()
}

// readSamples takes one sample of each of the project's kinds: the first that fits its schema, of those that
// stand alone in their files or, failing that, of any.
func (p *Project) readSamples(files []string) error {
	var alone, others []sample
	for _, file := range files {
		found, err := readObjects(filepath.Join(p.dir, file))
		if err != nil && strings.HasPrefix(file, "config/samples/") {
			return err
		}
		if err != nil {
			continue // examples may be templates
		}
		// Kubebuilder names its own after the group, the version and the kind.
		if len(found) == 1 && strings.HasSuffix(file, "_"+strings.ToLower(found[0].GetKind())+".yaml") {
			alone = slices.Insert(alone, 0, found[0])
		} else if len(found) == 1 {
			alone = append(alone, found[0])
		} else {
			others = append(others, found...)
		}
	}
	for _, crd := range p.shipped.crds {
		var misfit error
		for _, s := range slices.Concat(alone, others) {
			if kind := s.GroupVersionKind(); kind.Group != crd.Spec.Group || kind.Kind != crd.Spec.Names.Kind || s.GetName() == "" {
				continue
			}
			err := s.fits(crd)
			if misfit = cmp.Or(misfit, err); err == nil {
				p.samples, misfit = append(p.samples, s), nil
				break
			}
		}
		if misfit != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("the sample of %s is left out: %v", crd.Spec.Names.Kind, misfit))
		}
	}
	if len(p.samples) == 0 {
		p.Notes = append(p.Notes, "there is no sample of the project's own kinds, so the scenario applies none")
	}
	return nil
}

func (s sample) fits(crd apiextensionsv1.CustomResourceDefinition) error {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Served && v.Name == s.GroupVersionKind().Version && v.Schema != nil
	})
	if i < 0 {
		return fmt.Errorf("%s is not served", s.GetAPIVersion())
	}
	var schema spec.Schema
	described, err := json.Marshal(crd.Spec.Versions[i].Schema.OpenAPIV3Schema)
	if err == nil {
		err = json.Unmarshal(described, &schema)
	}
	if err != nil {
		return err
	}
	excuseDefaults(&schema)
	return cmp.Or(validate.NewSchemaValidator(&schema, nil, "", strfmt.Default).Validate(s.Object).Errors...)
}

// excuseDefaults requires no field that the API server would fill in.
func excuseDefaults(schema *spec.Schema) {
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return schema.Properties[name].Default != nil })
	for name, property := range schema.Properties {
		excuseDefaults(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		excuseDefaults(schema.Items.Schema)
	}
}

func readObjects(path string) ([]sample, error) {
	documents, errs := yamlfile.Read(path)
	objects := make([]sample, len(documents))
	for i, document := range documents {
		s := &objects[i]
		content, more := document.JSON()
		if errs = append(errs, more...); utiljson.Unmarshal(content, &s.Object) != nil {
			continue // it is no object, and so of no kind
		}
		// A fresh sample's spec holds only a comment, which reads as null, and its CRD requires a spec.
		if given, present := s.Object["spec"]; present && given == nil {
			s.Object["spec"] = map[string]any{}
		}
		// Nothing has created another namespace.
		s.SetNamespace("")
	}
	return objects, errs.Err()
}
