package node

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/scenarios"
)

const creatingAtFirst = "0 Pending ContainerCreating"

func TestCommandsHooksAndProbes(t *testing.T) {
	for name, example := range map[string]struct {
		spec, rules string
		story       []string
		// note is what the run must say it has leant on.
		note, event string
	}{
		"a script": {
			spec:  `restartPolicy: Never, containers: [{name: a, env: [{name: N1, value: "5"}], command: [sh, -c, "sleep $(N1); exit 3"]}]`,
			story: []string{creatingAtFirst, "1 Running Ready running", "6 Failed 3"},
		},
		"a script that starts an unknown program runs on": {
			spec:  `containers: [{name: a, command: [sh, -c, "serve; echo over"]}]`,
			story: []string{creatingAtFirst, "1 Running Ready running"}, note: "taken to run on, since Lockstep does not know the program serve",
		},
		"a script whose rest decides how the pod ends": {
			spec:  `restartPolicy: Never, containers: [{name: a, command: [sh, -c, "train && echo over"]}]`,
			story: []string{creatingAtFirst, "1 Running Ready running"}, note: "decides how the pod ends. The pod rule {container: a, run: 10s, exit: 0}",
		},
		"an answer lets it go on": {
			spec: `restartPolicy: Never, containers: [{name: a, command: [sh, -c, "exit $(train)"]}]`, rules: `{exec: [{command: "train*", stdout: "3", after: 5s}]}`,
			story: []string{creatingAtFirst, "1 Running Ready running", "6 Failed 3"},
		},
		"a probe that reads a made-up answer": {
			spec:  `containers: [{name: a, livenessProbe: {exec: {command: [sh, -c, "curl -s localhost:9200 | grep green"]}}}]`,
			story: []string{creatingAtFirst, "1 Running Ready running"}, note: "what port 9200 of container a answers",
		},
		"a read-only root": {
			spec:  `restartPolicy: Never, containers: [{name: a, image: busybox, securityContext: {readOnlyRootFilesystem: true}, command: [touch, /tmp/a]}]`,
			story: []string{creatingAtFirst, "1 Failed 1"},
		},
		"a subPathExpr that leaves its volume": {
			spec:  `volumes: [{name: v, emptyDir: {}}], containers: [{name: a, env: [{name: UP, value: ".."}], volumeMounts: [{name: v, mountPath: /v, subPathExpr: "$(UP)"}]}]`,
			story: []string{creatingAtFirst, "1 Pending CreateContainerConfigError"}, event: "Failed: Error: unable to provision SubPath `..`: must not contain '..'",
		},
		"a subPathExpr without its variable": {
			spec:  `volumes: [{name: v, emptyDir: {}}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /v, subPathExpr: "$(NONE)"}]}]`,
			story: []string{creatingAtFirst, "1 Pending CreateContainerConfigError"}, event: "Failed: Error: missing value for NONE",
		},
		"a script that listens on no port": {
			spec:  `containers: [{name: a, command: [sleep, infinity], readinessProbe: {tcpSocket: {port: 80}}}]`,
			story: []string{creatingAtFirst, "1 Running running"}, event: "Unhealthy: Readiness probe failed: dial tcp 10.128.0.1:80: connect: connection refused",
		},
		"a sysctl that is not safe": {
			spec:  `securityContext: {sysctls: [{name: net.core.somaxconn, value: "9"}]}`,
			story: []string{"0 Failed SysctlForbidden"},
		},
		"args for an unknown entrypoint": {
			spec:  `containers: [{name: a, args: [sync]}]`,
			story: []string{creatingAtFirst, "1 Running Ready running"},
		},
		"init containers in turn": {
			spec: `initContainers: [{name: i, command: [sleep, "3"]}, {name: j, command: [migrate]}]`, rules: "{run: forever}",
			story: []string{"0 Pending PodInitializing PodInitializing PodInitializing", "1 Pending running PodInitializing PodInitializing", "4 Running Ready 0 0 running"},
			note:  "the program migrate",
		},
		"an endless init container": {
			spec:  "initContainers: [{name: i, command: [sleep, infinity]}]",
			story: []string{"0 Pending PodInitializing PodInitializing", "1 Pending running PodInitializing"},
		},
		"a file that the real image may have": {
			spec:  "initContainers: [{name: i, command: [cp, /app/plugin, /tmp]}]",
			story: []string{"0 Pending PodInitializing PodInitializing", "1 Running Ready 0 running"}, note: "the file /app/plugin",
		},
		"a file that busybox lacks": {
			spec:  "restartPolicy: Never, containers: [{name: a, image: busybox, command: [cat, /app/plugin]}]",
			story: []string{creatingAtFirst, "1 Failed 1"},
		},
		"a download": {
			spec:  `initContainers: [{name: i, image: busybox, command: [wget, "http://example.com/x"]}]`,
			story: []string{"0 Pending PodInitializing PodInitializing", "1 Running Ready 0 running"}, note: "the host example.com",
		},
		"a probe's first period after its delay": {
			spec:  "containers: [{name: a, readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 9, periodSeconds: 4}}]",
			story: []string{creatingAtFirst, "1 Running running", "13 Running Ready running"},
		},
		"a readiness probe that fails": {
			spec:  `containers: [{name: a, readinessProbe: {exec: {command: [sh, -c, "echo busy; false"]}}}]`,
			story: []string{creatingAtFirst, "1 Running running"}, event: "Unhealthy: Readiness probe failed: busy\n",
		},
		"a probe of a file that an unknown program may write": {
			spec:  `containers: [{name: a, livenessProbe: {exec: {command: [cat, /tmp/alive]}}}]`,
			story: []string{creatingAtFirst, "1 Running Ready running"}, note: "a probe is taken to succeed",
		},
		"a probe of a file that the command would write, were it not for a rule": {
			spec: `containers: [{name: a, image: busybox, command: [touch, /tmp/alive], livenessProbe: {exec: {command: [cat, /tmp/alive]}}}]`, rules: "{run: forever}",
			story: []string{creatingAtFirst, "1 Running Ready running"}, note: "a probe is taken to succeed",
		},
		"a scripted answer that is too slow": {
			spec:  `restartPolicy: Never, containers: [{name: a, livenessProbe: {httpGet: {path: /live, port: 80}}}]`,
			rules: "{http: [{path: /other, status: 500}, {port: 80, after: 2s}]}",
			story: []string{creatingAtFirst, "1 Running Ready running", "32 Failed 143"},
		},
		"a scripted command, beside the container's own": {
			spec:  `restartPolicy: Never, containers: [{name: a, command: [sleep, "9"], readinessProbe: {exec: {command: [sh, -c, "pg_isready -q"]}}}]`,
			rules: `{exec: [{command: "pg_isready*", exit: 2}]}`,
			story: []string{creatingAtFirst, "1 Running running", "10 Succeeded 0"},
		},
		"a startup probe that never passes": {
			spec:  `restartPolicy: OnFailure, containers: [{name: a, startupProbe: {httpGet: {port: 80}, periodSeconds: 20, failureThreshold: 2}}]`,
			rules: "{http: [{status: 503}], onTerm: {exit: 0}}",
			story: []string{creatingAtFirst, "1 Running running", "41 Running ContainerCreating", "42 Running running+1"},
			event: "Unhealthy: Startup probe failed: HTTP probe failed with statuscode: 503",
		},
		"a postStart hook holds the next container": {
			spec:  `containers: [{name: a, lifecycle: {postStart: {sleep: {seconds: 7}}}}, {name: b, command: [sleep, "2"], restartPolicy: Never}]`,
			story: []string{creatingAtFirst + " ContainerCreating", "8 Running Ready running running", "10 Running running 0"},
		},
		"a postStart hook that fails": {
			spec:  `restartPolicy: Never, containers: [{name: a, lifecycle: {postStart: {exec: {command: ["false"]}}}}]`,
			story: []string{creatingAtFirst, "1 Failed 143"}, event: "FailedPostStartHook: PostStartHook failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, example.rules, func(_ *testing.T, c *cluster) {
				c.bind("p", example.spec)
				c.Expect(c.story("p", 60)).To(Equal(example.story))
				if example.note != "" {
					c.Expect(c.notes).To(Receive(ContainSubstring(example.note)))
				}
				c.Expect(c.notes).To(BeEmpty())
				if example.event != "" {
					c.Expect(c.warnings()).To(ContainElement(example.event))
				}
			})
		})
	}
}

func TestAContainerThatIsDeletedAfterTenSeconds(t *testing.T) {
	for container, end := range map[string]string{
		`lifecycle: {preStop: {sleep: {seconds: 7}}}`:                             "17 Failed 143",
		`lifecycle: {preStop: {exec: {command: [sleep, 1h]}}}`:                    "40 Failed 143",
		`command: [sleep, 1h]`:                                                    "40 Failed 137",
		`command: [sh, -c, "trap 'sleep 2; exit 0' TERM; sleep infinity & wait"]`: "12 Succeeded 0",
		`command: [server]`:                                                       "10 Failed 143",
	} {
		inCluster(t, "", func(_ *testing.T, c *cluster) {
			c.bind("p", "containers: [{name: a, "+container+"}]")
			c.pass(10)
			// The fake API server would heed no finalizer.
			c.api.PrependReactor("delete", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, nil })
			c.edit("p", deletion(30))
			c.Expect(c.story("p", 60)).To(ContainElement(end), container)
		})
	}
}

func TestAStepChangesAContainerUntilItEnds(t *testing.T) {
	inCluster(t, "", func(t *testing.T, c *cluster) {
		name := types.NamespacedName{Namespace: "default", Name: "p"}
		change := func(text string) error { return c.Change(t.Context(), name, parse[scenarios.ContainerChange](text)) }
		c.Expect(change("{ready: false}")).To(MatchError("pod default/p has no running container"))
		c.bind("p", "containers: [{name: a, livenessProbe: {httpGet: {port: 80}}}]")
		c.pass(1)
		c.Expect(change("{container: b, ready: false}")).To(MatchError("pod default/p has no running container b"))
		c.Expect(change("{ready: false, http: [{status: 500}]}")).To(Succeed())
		c.Expect(c.story("p", 120)).To(Equal([]string{"1 Running running", "31 Running ContainerCreating", "32 Running Ready running+1"}))
	})
}
