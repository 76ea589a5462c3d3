package kindname

import (
	"testing"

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
