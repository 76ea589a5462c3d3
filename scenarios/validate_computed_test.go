package scenarios_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A computed value", func() {
	const owner = "steps:\n- expect: {object: configmap/owner, as: owner}\n- "
	withMetadata := func(metadata string) string { return "{apiVersion: v1, kind: ConfigMap, metadata: " + metadata + "}" }
	withUID := func(uid string) string { return withMetadata("{name: a, ownerReferences: [{uid: " + uid + "}]}") }

	DescribeTable("stays in the run as it is written, and so does any other $",
		func(manifest string) {
			Expect(*runsOf(owner + "apply: " + manifest)[0].Steps[1].Apply).To(ConsistOf(HaveField("Object", MatchYAML(manifest))))
		},
		Entry(nil, withUID("{$cel: owner.metadata.uid}")),
		Entry(nil, withMetadata("{name: {$cel: owner.metadata.name}, namespace: {$cel: owner.kind}, labels: {a: {$cel: owner.kind}}}")),
		Entry(nil, withMetadata("{name: a, annotations: {a: $owner.metadata.uid, $cel: '(', uid: $HOME}}")),
	)

	It("keeps its owner reference in a pasted manifest", func() {
		pasted := withMetadata("{name: a, uid: u, ownerReferences: [{uid: far}, {uid: {$cel: owner.metadata.uid}}]}")
		Expect(*runsOf(owner + "apply: " + pasted)[0].Steps[1].Apply).To(ConsistOf(HaveField("Object", MatchYAML(withUID("{$cel: owner.metadata.uid}")))))
	})

	DescribeTable("is checked",
		func(step, mistake string) {
			enter(files{"s.yaml": heading + owner + step + "\n- expect: {object: pods, as: later}"})
			Expect(mistakesIn("s.yaml")).To(ConsistOf(And(HavePrefix("s.yaml:6: steps[1]."), ContainSubstring(mistake))))
		},
		Entry(nil, "apply: "+withUID("{$cel: onwer.metadata.uid}"), `did you mean "owner"?`),
		Entry(nil, "apply: "+withUID("{$cel: later.metadata.uid}"), "no earlier step says `as: later`"),
		Entry(nil, "apply: "+withUID("{$cel: owner.metadata.}"), "ownerReferences[0].uid.$cel: bad CEL"),
		Entry(nil, "apply: "+withUID("{$cel: $owner.metadata.uid}"), `did you mean "owner.metadata.uid"?`),
		Entry(nil, "apply: "+withUID("{$cel: 3}"), "must be CEL as text"),
		Entry(nil, "apply: "+withUID("$owner.metadata.uid"), "write {$cel: owner.metadata.uid}"),
		Entry(nil, "apply: "+withUID("'${owner}'"), "write {$cel: owner.metadata.uid}"),
		Entry(nil, "apply: {apiVersion: v1, kind: {$cel: owner.kind}, metadata: {name: a}}", "kind: cannot be computed"),
		Entry(nil, "patch: {object: pods, merge: {spec: {a: {$cel: self.kind}}}}", `unknown name "self"`),
		Entry(nil, "patch: {object: pods, merge: {$cel: owner}}", "not for all of it"),
		Entry(nil, "replace: {object: pods, json: [{op: add, path: /a/uid, value: $owner.metadata.uid}]}", "write {$cel: owner.metadata.uid}"),
	)

	It("is blamed in the manifest's own file", func() {
		enter(files{"s.yaml": heading + "steps: [{apply: m.yaml}]", "m.yaml": "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {$cel: owner.kind}"})
		Expect(mistakesIn("s.yaml")).To(ConsistOf(HavePrefix("m.yaml:4: metadata.name.$cel: bad CEL")))
	})
})
