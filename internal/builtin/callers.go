package builtin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// clients has the name under which a controller makes requests, by its name in the --controllers flag.
var clients = map[string]string{
	"bootstrap-signer-controller":                                    "bootstrap-signer",
	"certificatesigningrequest-approving-controller":                 "certificate-controller",
	"certificatesigningrequest-cleaner-controller":                   "certificate-controller",
	"certificatesigningrequest-signing-controller":                   "certificate-controller",
	"daemonset-controller":                                           "daemon-set-controller",
	"endpoints-controller":                                           "endpoint-controller",
	"endpointslice-mirroring-controller":                             "endpointslicemirroring-controller",
	"garbage-collector-controller":                                   "generic-garbage-collector",
	"horizontal-pod-autoscaler-controller":                           "horizontal-pod-autoscaler",
	"kube-apiserver-serving-clustertrustbundle-publisher-controller": "kube-apiserver-serving-clustertrustbundle-publisher",
	"legacy-serviceaccount-token-cleaner-controller":                 "legacy-service-account-token-cleaner",
	"node-ipam-controller":                                           "node-controller",
	"node-lifecycle-controller":                                      "node-controller",
	"persistentvolume-attach-detach-controller":                      "attachdetach-controller",
	"persistentvolume-binder-controller":                             "persistent-volume-binder",
	"persistentvolume-expander-controller":                           "expand-controller",
	"persistentvolume-protection-controller":                         "pv-protection-controller",
	"persistentvolumeclaim-protection-controller":                    "pvc-protection-controller",
	"pod-garbage-collector-controller":                               "pod-garbage-collector",
	"podcertificaterequest-cleaner-controller":                       "podcertificaterequestcleaner",
	"replicationcontroller-controller":                               "replication-controller",
	"resourceclaim-controller":                                       "resource-claim-controller",
	"root-ca-certificate-publisher-controller":                       "root-ca-cert-publisher",
	"service-cidr-controller":                                        "service-cidrs-controller",
	"serviceaccount-controller":                                      "service-account-controller",
	"serviceaccount-token-controller":                                "tokens-controller",
	"storageversion-garbage-collector-controller":                    "storage-version-garbage-collector",
	"taint-eviction-controller":                                      "node-controller",
	"token-cleaner-controller":                                       "token-cleaner",
}

// otherControllers have the same name in both places, or are not in the flag.
var otherControllers = strings.Fields(`
	clusterrole-aggregation-controller controller-discovery cronjob-controller deployment-controller
	device-taint-eviction-controller disruption-controller endpointslice-controller ephemeral-volume-controller
	job-controller leader-election metadata-informers namespace-controller replicaset-controller
	resourcequota-controller selinux-warning-controller shared-informers statefulset-controller
	storage-version-migrator-controller ttl-after-finished-controller ttl-controller
	validatingadmissionpolicy-status-controller volumeattributesclass-protection-controller`)

// Callers has the controllers inside kube-controller-manager v1.35 in both spellings, sorted.
var Callers = slices.Compact(slices.Sorted(slices.Values(
	slices.Concat(otherControllers, slices.Collect(maps.Keys(clients)), slices.Collect(maps.Values(clients))))))

// ClientOf returns the name under which a controller makes requests, given either of its names.
func ClientOf(name string) string { return cmp.Or(clients[name], name) }
