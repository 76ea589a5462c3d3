apiVersion: lockstep/v1
kind: Scenario
name: deadline
description: Any pause of the Job controller at the deadline breaks the last check, so no fault is to blame for that.

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        activeDeadlineSeconds: 5
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - await: {object: job/work, condition: Failed, within: 1m}
  - name: on-time
    expect:
      object: job/work
      cel: >
        self.status.conditions.exists(c, c.type == "FailureTarget" &&
          timestamp(c.lastTransitionTime) - timestamp(self.status.startTime) <= duration("10s"))
