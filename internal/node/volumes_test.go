package node

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
)

const settings = "{metadata: {name: settings, namespace: default}, data: {mode: fast}}"

// logOf asks the kubelet as the API server would.
func (c *cluster) logOf(pod, query string) string {
	answer := httptest.NewRecorder()
	c.server.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/containerLogs/default/"+pod+"/a?"+query, nil))
	return answer.Body.String()
}

func TestWhatIsMissingHoldsAPod(t *testing.T) {
	const mounts, held, broken = "containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}]}], ", "ContainerCreating", "CreateContainerConfigError"
	for _, example := range []struct{ spec, state, event string }{
		{mounts + "volumes: [{name: v, secret: {secretName: db}}]", held, `FailedMount: MountVolume.SetUp failed for volume "v" : secret "db" not found`},
		{mounts + "volumes: [{name: v, projected: {sources: [{configMap: {name: settings, items: [{key: k, path: k}]}}]}}]", held, "non-existent config key: k"},
		{mounts + "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", held, "error processing PVC default/data"},
		{"containers: [{name: a, envFrom: [{configMapRef: {name: other}}]}]", broken, `Failed: Error: configmap "other" not found`},
		{"containers: [{name: a, env: [{name: K, valueFrom: {configMapKeyRef: {name: settings, key: k}}}]}]", broken, "couldn't find key k in ConfigMap default/settings"},
		{"securityContext: {runAsNonRoot: true, runAsUser: 0}", broken, "non-root policy"},
		{mounts + "volumes: [{name: v, secret: {secretName: db, optional: true}}]", "running", ""},
		{"volumes: [{name: unused, secret: {secretName: db}}]", "running", ""},
	} {
		inCluster(t, "", func(_ *testing.T, c *cluster) {
			add[corev1.ConfigMap](c, settings)
			c.bind("p", example.spec)
			c.pass(60)
			c.Expect(c.summary("p")).To(HaveSuffix(example.state), example.spec)
			if example.event == "" {
				c.Expect(c.warnings()).To(BeEmpty())
			} else {
				c.Expect(c.warnings()).To(ConsistOf(ContainSubstring(example.event)))
			}
		})
	}
}

func TestAScriptSeesItsVariablesAndFiles(t *testing.T) {
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		add[corev1.ConfigMap](c, settings)
		c.bind("p", `volumes: [{name: v, configMap: {name: settings}}], containers: [{name: a, volumeMounts: [{name: v, mountPath: /v}],
			envFrom: [{prefix: P_, configMapRef: {name: settings}}], env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}},
			{name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}],
			command: [sh, -c, "echo $P_mode $IP $CPU $HOSTNAME; until grep slow /v/mode; do sleep 5; done; sleep 1h"]}]`)
		c.pass(2)
		c.Expect(c.logOf("p", "")).To(Equal("fast 10.128.0.1 4 p\n"))
		changed := parse[corev1.ConfigMap](strings.Replace(settings, "fast", "slow", 1))
		c.Expect(c.api.Tracker().Update(corev1.SchemeGroupVersion.WithResource("configmaps"), &changed, "default")).To(Succeed())
		c.pass(70)
		c.Expect(c.logOf("p", "tailLines=1")).To(Equal("slow\n"))
	})
}

func TestFilesLastAsLongAsTheirVolume(t *testing.T) {
	const spec = `volumes: [{name: pod, emptyDir: {}}, {name: node, hostPath: {path: /srv}}], containers: [{name: a, image: busybox,
		volumeMounts: [{name: pod, mountPath: /pod}, {name: node, mountPath: /node}], terminationMessagePolicy: FallbackToLogsOnError,
		command: [sh, -c, "for f in /tmp /pod /node; do echo >> $f/n; wc -l < $f/n; done; sleep 3; exit 1"]}]`
	inCluster(t, "", func(_ *testing.T, c *cluster) {
		c.bind("p", spec)
		c.pass(6)
		c.Expect([]string{c.logOf("p", "previous=true"), c.logOf("p", "")}).To(Equal([]string{"1\n1\n1\n", "1\n2\n2\n"}))
		c.Expect(c.pod("p").Status.ContainerStatuses[0].LastTerminationState.Terminated.Message).To(Equal("1\n1\n1\n"))
		c.bind("q", spec)
		c.pass(1)
		c.Expect(c.logOf("q", "limitBytes=5")).To(Equal("1\n1\n3"))
	})
}

func TestALogKeepsItsEndHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, whole := newLog(clocktesting.NewFakeClock(epoch)), ""
		for i, size := range rapid.SliceOf(rapid.IntRange(0, maxLine)).Draw(t, "sizes") {
			piece := strings.Repeat("x", size) + fmt.Sprint(i, rapid.SampledFrom([]string{"", "\n", "\ny"}).Draw(t, "end"))
			_, _ = l.Write([]byte(piece))
			whole += piece
		}
		l.close()
		kept := l.tail(-1)
		if !strings.HasSuffix(whole, kept) || len(kept) > maxLog || len(kept) < min(len(whole), maxLog-3*maxLine) {
			t.Fatalf("it has kept %d bytes of %d", len(kept), len(whole))
		}
	})
}
