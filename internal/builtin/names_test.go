package builtin

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/fake"
	"k8s.io/client-go/restmapper"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lockstep/lockstep/reports/trace"
)

func TestFind(t *testing.T) {
	kinds := []trace.Kind{
		{Kind: "Endpoints", Resource: "endpoints", ShortNames: []string{"ep"}},
		{Group: "batch", Kind: "Job", Resource: "jobs"},
		{Group: "batch.example.com", Kind: "Job", Resource: "jobs"},
		{Group: "zoo.example.com", Kind: "Mouse", Resource: "mice"},
	}
	for name, wanted := range map[string]string{
		"ep": "Endpoints.", "endpoints.v1.": "Endpoints.", "Job": "Job.batch", "jobs.batch": "Job.batch", "jobs.v1.batch": "Job.batch",
		"job.batch.example.com": "Job.batch.example.com", "mice.zoo": "Mouse.zoo.example.com", "mouses": ".", "jobs.apps": ".", "ep.v1.batch": ".",
	} {
		if kind, _ := Find(kinds, name); kind.Kind+"."+kind.Group != wanted {
			t.Errorf("%s is %+v, not %s", name, kind, wanted)
		}
	}
}

func TestNamesMeanWhatTheyMeanToClientGo(t *testing.T) {
	all := []Served{
		{trace.Kind{Kind: "Event", Resource: "events", Singular: "event", ShortNames: []string{"ev"}}, "v1"},
		{trace.Kind{Group: "events.k8s.io", Kind: "Event", Resource: "events", Singular: "event", ShortNames: []string{"ev"}}, "v1"},
		{trace.Kind{Group: "batch", Kind: "Job", Resource: "jobs", Singular: "job", ShortNames: []string{"mice"}}, "v1"},
		{trace.Kind{Group: "batch.example.com", Kind: "Job", Resource: "jobs", Singular: "job", ShortNames: []string{"jb"}}, "v2"},
		{trace.Kind{Group: "batch.example.com", Kind: "Job", Resource: "jobs", Singular: "job", ShortNames: []string{"jb"}}, "v1"},
		{trace.Kind{Group: "zoo.example.com", Kind: "Rodent", Resource: "mice", Singular: "mouse"}, "v1"},
	}
	server := &fake.FakeDiscovery{Fake: &clienttesting.Fake{}}
	for _, s := range all {
		server.Resources = append(server.Resources, &metav1.APIResourceList{
			GroupVersion: schema.GroupVersion{Group: s.Group, Version: s.Version}.String(),
			APIResources: []metav1.APIResource{{Name: s.Resource, SingularName: s.Singular, ShortNames: s.ShortNames, Kind: s.Kind.Kind}},
		})
	}
	groups, err := restmapper.GetAPIGroupResources(server)
	if err != nil {
		t.Fatal(err)
	}
	// The fake gives its groups in any order.
	place := func(g *restmapper.APIGroupResources) int {
		return slices.IndexFunc(all, func(s Served) bool { return s.Group == g.Group.Name })
	}
	slices.SortFunc(groups, func(a, b *restmapper.APIGroupResources) int { return place(a) - place(b) })
	mapper := restmapper.NewShortcutExpander(restmapper.NewDiscoveryRESTMapper(groups), server, nil)
	kindFor := func(name string) schema.GroupVersionKind {
		full, grouped := schema.ParseResourceArg(name)
		if full != nil {
			if gvk, err := mapper.KindFor(*full); err == nil {
				return gvk
			}
		}
		gvk, _ := mapper.KindFor(grouped.WithVersion(""))
		return gvk
	}
	for _, word := range []string{"", "event", "events", "ev", "job", "jobs", "jb", "mice", "mouse", "mouses"} {
		for _, qualifier := range []string{
			"", ".", ".v1", ".v1.", ".v3.", ".events", ".events.k8s.io", ".v1.events.k8s.io", ".bat", ".batch", ".v1.batch",
			".batch.example.com", ".v1.batch.example.com", ".v3.batch.example.com", ".zoo", ".zoo.ex", ".apps",
		} {
			var got schema.GroupVersionKind
			if i, _ := Resolve(all, word+qualifier); i >= 0 {
				got = schema.GroupVersionKind{Group: all[i].Group, Version: all[i].Version, Kind: all[i].Kind.Kind}
			}
			if wanted := kindFor(word + qualifier); got != wanted {
				t.Errorf("%s%s is %q, not %q", word, qualifier, got, wanted)
			}
		}
	}
}

func TestLintReadsNamesAsARunDoes(t *testing.T) {
	for name, wanted := range map[string]string{
		"Job": "Job.batch", "jobs.v1.batch": "Job.batch", "ingress.networking": "Ingress.networking.k8s.io", "events": "Event",
		"jobs.example.batch": "", "jobs.batch.example.com": "", "po": "",
	} {
		if kind, _ := Named(name); kind.String() != wanted {
			t.Errorf("%s is %q, not %q", name, kind.String(), wanted)
		}
	}
}
