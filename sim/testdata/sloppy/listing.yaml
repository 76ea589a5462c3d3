# Its informers begin with a list, as those of older client-go do.
apiVersion: lockstep/v1
kind: Controller
name: sloppy
source: {dir: .}
env: {KUBE_FEATURE_WatchListClient: "false"}
