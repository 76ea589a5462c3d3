# Real: Kueue stores a queue in v1beta2, and its webhook renames cohortName to cohort for v1beta1.
apiVersion: lockstep/v1
kind: Scenario
name: check-through-conversion
controllers:
  - use: kueue
steps:
  - apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: team}, spec: {cohortName: north}}
  - await: {object: clusterqueues.v1beta1.kueue.x-k8s.io/team, match: {spec: {cohort: north}}, condition: Active, within: 10s}
  - inject: {name: outage, conversion: clusterqueues.kueue.x-k8s.io, do: refuse, for: 5s}
  - patch: {object: clusterqueue/team, merge: {spec: {cohortName: south}}}
  - expect: {object: clusterqueue/team, match: {spec: {cohortName: south}}}
  - name: converted
    await: {object: clusterqueues.v1beta1.kueue.x-k8s.io/team, match: {spec: {cohort: south}}, within: 1m}
never:
  - {name: other-cohort, object: clusterqueues.v1beta1.kueue.x-k8s.io, cel: '!(self.spec.cohort in ["north", "south"])'}
