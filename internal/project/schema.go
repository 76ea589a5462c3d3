package project

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	names "k8s.io/apimachinery/pkg/util/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Schema is that of one version of a kind. It checks objects with the API server's own code.
type Schema struct {
	*schema.Structural
	values validation.SchemaValidator
	rules  *cel.Validator
}

func schemaOf(described *apiextensionsv1.JSONSchemaProps) (_ *Schema, err error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(described, &internal, nil); err != nil {
		return nil, err
	}
	s := &Schema{}
	if s.Structural, err = schema.NewStructural(&internal); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.Structural, true, celconfig.PerCallLimit)
	s.values, _, err = validation.NewSchemaValidator(&internal)
	return s, err
}

// Check returns why the API server would refuse to create an object, its webhooks aside.
func (s *Schema) Check(object *unstructured.Unstructured) error {
	if problems := names.IsDNS1123Subdomain(object.GetName()); len(problems) > 0 {
		return fmt.Errorf("%q is not a name", object.GetName())
	}
	content := object.DeepCopy().Object
	unknownFields := pruning.PruneWithOptions(content, s.Structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if len(unknownFields) > 0 {
		return fmt.Errorf("unknown field %s", strings.Join(unknownFields, ", "))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, s.Structural)
	defaulting.Default(content, s.Structural)
	problems := append(validation.ValidateCustomResource(nil, content, s.values), listtype.ValidateListSetsAndMaps(nil, s.Structural, content)...)
	if len(problems) == 0 && s.rules != nil {
		problems, _ = s.rules.Validate(context.Background(), nil, s.Structural, content, nil, celconfig.RuntimeCELCostBudget)
	}
	if len(problems) > 0 {
		return problems[0]
	}
	return nil
}

// ReportsStatus says that objects can tell how they are.
func (s *Schema) ReportsStatus() bool {
	status := s.Properties["status"]
	return len(status.Properties) > 0 || status.XPreserveUnknownFields
}
