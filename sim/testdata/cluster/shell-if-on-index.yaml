# On a real cluster, each pod of an Indexed Job has JOB_COMPLETION_INDEX (pkg/controller/job/indexed_job_utils.go), and the
# shell branches on it. Index 1 fails, and the others succeed.
apiVersion: lockstep/v1
kind: Scenario
name: shell-if-on-index
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: shards}
      spec:
        completionMode: Indexed
        completions: 3
        parallelism: 3
        backoffLimitPerIndex: 0
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: main
                image: busybox
                command:
                  - sh
                  - -c
                  - |
                    sleep 3
                    if [ "$JOB_COMPLETION_INDEX" -eq 1 ]; then
                      exit 7
                    fi
                    echo done
  - name: one-index-fails
    await:
      object: job/shards
      condition: Failed
      reason: FailedIndexes
      match: {status: {completedIndexes: "0,2", failedIndexes: "1"}}
      within: 1m
