# Real: a CRD's defaults are filled in on each read, so a new one shows on old objects, and kubectl asks for the
# served version of the highest priority.
apiVersion: lockstep/v1
kind: Scenario
name: check-follows-crd
x-schema: &schema
  openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, colour: {type: string}}}}}
x-crd: &crd
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: dials.example.com}
  spec:
    group: example.com
    scope: Cluster
    names: {kind: Dial, plural: dials, singular: dial}
    versions:
      - {name: v1beta1, served: true, storage: true, schema: *schema}
      - {name: v1, served: false, storage: false, schema: *schema}
steps:
  - apply: [*crd, {apiVersion: example.com/v1beta1, kind: Dial, metadata: {name: one}, spec: {size: 1}}]
  - expect: {object: crd/dials.example.com, match: {apiVersion: apiextensions.k8s.io/v1}, condition: Established}
  - expect: {object: dial/one, match: {apiVersion: example.com/v1beta1, spec: {size: 1, colour: null}}}
  - patch:
      object: crd/dials.example.com
      json: [{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour/default, value: red}]
  - expect: {object: dial/one, match: {apiVersion: example.com/v1beta1, spec: {size: 1, colour: red}}}
  - patch: {object: crd/dials.example.com, json: [{op: replace, path: /spec/versions/1/served, value: true}]}
  - expect: {object: dial/one, match: {apiVersion: example.com/v1, spec: {size: 1}}}
  - delete: {object: crd/dials.example.com}
  - await: {object: crd/dials.example.com, count: 0, within: 30s}
  - apply: [*crd, {apiVersion: example.com/v1beta1, kind: Dial, metadata: {name: two}, spec: {size: 2}}]
  - expect: {object: dials, match: {apiVersion: example.com/v1beta1, spec: {size: 2, colour: null}}}
never:
  - {name: too-large, object: dials, cel: self.spec.size > 2}
