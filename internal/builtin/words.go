package builtin

import (
	"maps"
	"slices"
	"strings"
)

// Word is a value that a status can have under the key type, reason or phase.
type Word struct {
	Key  string `json:"key"`
	Text string `json:"text"`
	// AnyCase says that it is looked for whatever its case.
	AnyCase bool `json:"anyCase,omitempty"`
}

// WordKeys are the keys of a [Word].
var WordKeys = []string{"type", "reason", "phase"}

// vocabulary has, by kind and key, the words of Kubernetes v1.35's own controllers and kubelet.
var vocabulary = map[string]map[string]string{
	"Job": {
		"type": "Suspended Complete Failed FailureTarget SuccessCriteriaMet",
		"reason": `PodFailurePolicy BackoffLimitExceeded DeadlineExceeded MaxFailedIndexesExceeded FailedIndexes SuccessPolicy
			CompletionsReached JobSuspended JobResumed`,
	},
	"Pod": {
		"type": `ContainersReady Initialized Ready PodScheduled DisruptionTarget PodReadyToStartContainers PodResizePending
			PodResizeInProgress`,
		"reason": `Unschedulable SchedulingGated SchedulerError TerminationByKubelet PreemptionByScheduler DeletionByTaintManager
			DeletionByPodGC EvictionByEvictionAPI PodCompleted PodFailed ContainersNotReady ContainersNotInitialized
			ReadinessGatesNotReady Completed Error OOMKilled CrashLoopBackOff ErrImagePull ImagePullBackOff ContainerCreating
			PodInitializing Evicted DeadlineExceeded InvalidImageName CreateContainerConfigError ContainerStatusUnknown
			Infeasible Deferred NodePorts`,
		"phase": "Pending Running Succeeded Failed Unknown",
	},
	"Node": {
		"type":   "Ready MemoryPressure DiskPressure PIDPressure NetworkUnavailable",
		"reason": "KubeletReady KubeletNotReady NodeStatusUnknown NodeStatusNeverUpdated",
	},
	"Deployment": {
		"type": "Available Progressing ReplicaFailure",
		"reason": `MinimumReplicasAvailable MinimumReplicasUnavailable NewReplicaSetAvailable NewReplicaSetCreated FoundNewReplicaSet
			ReplicaSetUpdated ProgressDeadlineExceeded DeploymentPaused DeploymentResumed FailedCreate FailedDelete`,
	},
	"ReplicaSet":               {"type": "ReplicaFailure", "reason": "FailedCreate FailedDelete"},
	"PodDisruptionBudget":      {"type": "DisruptionAllowed", "reason": "SufficientPods InsufficientPods SyncFailed"},
	"HorizontalPodAutoscaler":  {"type": "ScalingActive AbleToScale ScalingLimited"},
	"CustomResourceDefinition": {"type": "Established NamesAccepted NonStructuralSchema Terminating"},
	"PersistentVolumeClaim":    {"type": "Resizing FileSystemResizePending", "phase": "Pending Bound Lost"},
	"PersistentVolume":         {"phase": "Pending Available Bound Released Failed"},
	"Namespace": {
		"type": `NamespaceDeletionDiscoveryFailure NamespaceDeletionContentFailure NamespaceDeletionGroupVersionParsingFailure
			NamespaceContentRemaining NamespaceFinalizersRemaining`,
		"phase": "Active Terminating",
	},
}

// Words returns what Kubernetes writes under a key in the status of a kind or, given "", of any.
func Words(kind, key string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(vocabulary)) {
		if kind == "" || kind == name {
			words = append(words, strings.Fields(vocabulary[name][key])...)
		}
	}
	return words
}
