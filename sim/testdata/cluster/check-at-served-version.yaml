# Real: a custom resource is answered in the version that was asked for, whichever is stored
# (staging/src/k8s.io/apiextensions-apiserver/pkg/apiserver/conversion/nop_converter.go).
apiVersion: lockstep/v1
kind: Scenario
name: check-at-served-version
steps:
  - apply:
      - apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gadgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Gadget, plural: gadgets, singular: gadget}
          versions:
            - name: v1beta1
              served: true
              storage: true
              schema: &schema {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
            - {name: v1, served: true, storage: false, schema: *schema}
      - {apiVersion: example.com/v1, kind: Gadget, metadata: {name: one}, spec: {size: 3}}
  - name: served
    get: {object: gadgets.v1.example.com/one, match: {apiVersion: example.com/v1, spec: {size: 3}}}
  - name: seen
    await: {object: gadgets.v1.example.com/one, match: {apiVersion: example.com/v1, spec: {size: 3}}, within: 10s}
