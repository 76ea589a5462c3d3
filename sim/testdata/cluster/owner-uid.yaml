# Real: the garbage collector deletes a dependent whose owner reference has a UID that no object has.
apiVersion: lockstep/v1
kind: Scenario
name: owner-uid
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
  - expect: {object: configmap/owner, as: owner}
  - apply:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: dependent
          ownerReferences: [&reference {apiVersion: v1, kind: ConfigMap, name: owner, uid: {$cel: owner.metadata.uid}}]
        data: {script: echo $owner.metadata.uid $(HOME)}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: {$cel: owner.metadata.name + "-adopted"}}}
  - patch: {object: configmap/owner-adopted, merge: {metadata: {ownerReferences: [*reference]}}}
  - name: stays
    keep: {object: configmaps, ownedBy: $owner, count: 2, for: 5s}
  - expect: {object: configmap/dependent, match: {data: {script: echo $owner.metadata.uid $(HOME)}}}
  - delete: {object: $owner}
  - await: {object: configmaps, ownedBy: $owner, count: 0, within: 10s}
