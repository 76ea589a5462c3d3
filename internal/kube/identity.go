package kube

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/csv"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/reconcilers"
)

// The callers that live in the director.
const (
	Kubelet  = "kubelet"
	Scenario = faults.Scenario
	Test     = faults.Test
	// installer sets the cluster up, and is the only caller that does not use the API proxy.
	installer = "lockstep"
)

// serviceAccount is the caller with a token from a Secret.
const serviceAccount = "serviceaccount"

// identity is who a caller is to the proxy (name) and to the API server (user). Both go by the token.
type identity struct {
	name, token string
	user        string
	groups      []string
}

func administrator(name, userName string) identity {
	return identity{name: name, token: rand.Text(), user: userName, groups: []string{user.SystemPrivilegedGroup}}
}

// replicaIdentity makes a replica act as its program's service account, so that missing RBAC rules show.
func replicaIdentity(replica string, controller reconcilers.Controller, account types.NamespacedName) identity {
	switch program := controller.Name; {
	case program == reconcilers.Scheduler, program == reconcilers.ControllerManager && flagValue(controller.Args, "--use-service-account-credentials") == "true":
		return identity{name: replica, token: rand.Text(), user: "system:" + program}
	case program == reconcilers.ControllerManager:
		// All its controllers act as this one user.
		return administrator(replica, "system:"+program)
	case account.Name == "":
		return administrator(replica, program)
	}
	return identity{
		name: replica, token: rand.Text(),
		user:   "system:serviceaccount:" + account.Namespace + ":" + account.Name,
		groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
	}
}

// flagValue returns the last one. It is "true" for a flag that has none, and "" for one that is not there.
func flagValue(args []string, flag string) string {
	for _, arg := range slices.Backward(args) {
		if name, value, _ := strings.Cut(arg, "="); name == flag {
			return cmp.Or(value, "true")
		}
	}
	return ""
}

// kubeletGroups makes kubelets administrators if nothing else would authorize them.
func (c *Cluster) kubeletGroups() []string {
	authorizes := func(arg string) bool {
		return strings.HasPrefix(arg, "--authorization-mode=") && strings.Contains(arg, "Node")
	}
	if slices.ContainsFunc(c.program(reconcilers.APIServer).replicas[0].controller.Args, authorizes) {
		return nil
	}
	return []string{user.SystemPrivilegedGroup}
}

// tokenFile returns the API server's --token-auth-file.
func tokenFile(identities []identity) ([]byte, error) {
	records := make([][]string, len(identities))
	for i, id := range identities {
		records[i] = []string{id.token, id.user, id.user, strings.Join(id.groups, ",")}
	}
	var file bytes.Buffer
	err := csv.NewWriter(&file).WriteAll(records)
	return file.Bytes(), err
}

func (id identity) kubeconfig(server string, ca []byte, namespace string) ([]byte, error) {
	const name = "lockstep"
	return yaml.Marshal(clientcmdv1.Config{
		APIVersion: "v1", Kind: "Config", CurrentContext: name,
		Clusters:  []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{Server: server, CertificateAuthorityData: ca}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: name, AuthInfo: clientcmdv1.AuthInfo{Token: id.token}}},
		Contexts:  []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name, Namespace: namespace}}},
	})
}

func (id identity) restConfig(server string, ca []byte) *rest.Config {
	return &rest.Config{
		Host: server, BearerToken: id.token, TLSClientConfig: rest.TLSClientConfig{CAData: ca},
		// The default holds the executable's name and the platform, and becomes the field manager.
		UserAgent:      id.name,
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
	}
}
