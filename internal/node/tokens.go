package node

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type tokenPlace struct{ container, volume, file string }

type token struct {
	text    string
	renewAt time.Time
}

// renewTokens asks for those of a program's tokens that are missing or old.
func (t *task) renewTokens() error {
	w, k := t.worker, t.worker.kubelets
	for _, volume := range mounts(t.pod, t.spec) {
		for _, source := range projections(volume) {
			if source.ServiceAccountToken == nil {
				continue
			}
			place := tokenPlace{t.spec.Name, volume.Name, source.ServiceAccountToken.Path}
			k.mu.Lock()
			due := !w.tokens[place].renewAt.After(k.clock.Now()) && (w.tokens[place].text == "" || w.node.connected())
			k.mu.Unlock()
			if !due {
				continue
			}
			issued, err := t.requestToken(source.ServiceAccountToken)
			if err != nil {
				k.warn(t.pod, regular, "", "FailedMount", fmt.Sprintf("MountVolume.SetUp failed for volume %q : failed to fetch token: %v", volume.Name, err))
				return err
			}
			k.mu.Lock()
			w.tokens[place] = issued
			k.mu.Unlock()
		}
	}
	return nil
}

func (t *task) requestToken(wanted *corev1.ServiceAccountTokenProjection) (token, error) {
	k := t.worker.kubelets
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: wanted.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: t.pod.Name, UID: t.pod.UID},
	}}
	if wanted.Audience != "" {
		request.Spec.Audiences = []string{wanted.Audience}
	}
	ctx, cancel := context.WithTimeout(t.ctx, podRequestTimeout)
	defer cancel()
	answer, err := k.client.CoreV1().ServiceAccounts(t.pod.Namespace).CreateToken(ctx, t.pod.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return token{}, err
	}
	// As the real kubelet does: after four fifths of its life, or a day.
	now := k.clock.Now()
	return token{answer.Status.Token, now.Add(min(answer.Status.ExpirationTimestamp.Sub(now)/5*4, 24*time.Hour))}, nil
}

func (t *task) tokenTexts() (texts []string) {
	for place, token := range t.worker.tokens {
		if place.container == t.spec.Name {
			texts = append(texts, token.text)
		}
	}
	return texts
}
