apiVersion: lockstep/v1
kind: Scenario
name: settings
description: One run each that passes, fails, and reproduces a failure.
nodes: [{name: node}]
pods: [{run: 1s}]
steps:
  - inject: {name: refused, request: {from: job-controller, verb: create, resource: pods}, do: error, code: 500, times: 1}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: task}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: done
    await: {object: job/task, condition: Complete, within: 1m, budget: {max: 30s}}
  - name: twice
    only: [failing, known]
    expect: {object: job/task, match: {status: {succeeded: 2}}}
never:
  - {name: no-failure, object: job/task, condition: Failed}
checkers: [job-accounting, no-panic]
variants:
  - {name: passing}
  - {name: failing}
  - {name: known, reproduces: twice, instead: {object: job/task, match: {status: {succeeded: 1}}}}
