// Package shop is an operator with planted bugs. A Site's spec names the one that it is to meet, and without any the
// operator is correct.
package shop

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

type Site struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              SiteSpec   `json:"spec"`
	Status            SiteStatus `json:"status,omitzero"`
}

type SiteSpec struct {
	Bug    string `json:"bug,omitempty"`
	Config string `json:"config"`
	// Server asks for pods, which only run in a whole cluster.
	Server bool `json:"server,omitempty"`
	// TrialSeconds is how long after its start the site is Expired.
	TrialSeconds int `json:"trialSeconds,omitempty"`
}

type SiteStatus struct {
	Started    *metav1.Time       `json:"started,omitempty"`
	HasKey     bool               `json:"hasKey,omitempty"`
	Billed     bool               `json:"billed,omitempty"`
	Announced  bool               `json:"announced,omitempty"`
	Config     string             `json:"config,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

type SiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Site `json:"items"`
}

func (s *Site) DeepCopyObject() runtime.Object {
	c := *s
	s.DeepCopyInto(&c.ObjectMeta)
	c.Status.Conditions = slices.Clone(s.Status.Conditions)
	return &c
}

func (l *SiteList) DeepCopyObject() runtime.Object {
	c := *l
	c.Items = nil
	for _, site := range l.Items {
		c.Items = append(c.Items, *site.DeepCopyObject().(*Site))
	}
	return &c
}

func init() {
	version := schema.GroupVersion{Group: "shop.example.com", Version: "v1"}
	scheme.Scheme.AddKnownTypes(version, &Site{}, &SiteList{})
	metav1.AddToGroupVersion(scheme.Scheme, version)
}
