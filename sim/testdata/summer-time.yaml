apiVersion: lockstep/v1
kind: Scenario
name: summer-time
description: A CronJob for 03:00 in Berlin fires at 01:00 UTC on the day that the clocks go forward, stalls or not.
date: 2027-03-28T01:59:00+01:00
steps:
  - stall: {process: kube-controller-manager, for: 2m}
  - apply:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: nightly}
      spec:
        schedule: 0 3 * * *
        timeZone: Europe/Berlin
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers: [{name: main, image: worker}]
  - keep: {object: jobs, count: 0, for: 59s}
  - await: {object: cronjob/nightly, match: {status: {lastScheduleTime: "2027-03-28T01:00:00Z"}}, within: 10s}
