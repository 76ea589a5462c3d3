package builtin

import (
	"maps"
	"slices"
	"strings"
)

// Callers are the names under which the controllers of kube-controller-manager v1.35 make requests.
var Callers = strings.Fields(`
	attachdetach-controller bootstrap-signer certificate-controller clusterrole-aggregation-controller
	controller-discovery cronjob-controller daemon-set-controller deployment-controller
	device-taint-eviction-controller disruption-controller endpoint-controller endpointslice-controller
	endpointslicemirroring-controller ephemeral-volume-controller expand-controller generic-garbage-collector
	horizontal-pod-autoscaler job-controller kube-apiserver-serving-clustertrustbundle-publisher leader-election
	legacy-service-account-token-cleaner metadata-informers namespace-controller node-controller
	persistent-volume-binder pod-garbage-collector podcertificaterequestcleaner pv-protection-controller
	pvc-protection-controller replicaset-controller replication-controller resource-claim-controller
	resourcequota-controller root-ca-cert-publisher selinux-warning-controller service-account-controller
	service-cidrs-controller shared-informers statefulset-controller storage-version-garbage-collector
	storage-version-migrator-controller token-cleaner tokens-controller ttl-after-finished-controller ttl-controller
	validatingadmissionpolicy-status-controller volumeattributesclass-protection-controller`)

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
			PodInitializing Evicted DeadlineExceeded`,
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
