package scenarios

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/reports/trace"
)

func (p *planner) checkStep(at place, step Step) {
	if at.exactlyOne(step.actionKeys()...) {
		p.checkAction(at.key(step.Action()), step)
		at.forbid("goes only with apply or create", key{"copies", step.Copies != 0 && step.Manifests() == nil})
		at.forbid("goes only with a step that writes", key{"rejected", step.Rejected != "" && !trace.StepWrites(step.Action())})
	}
	at.filled("rejected")
	if step.Manifests() != nil {
		p.checkApply(at, step)
	}
	if step.Name != "" {
		p.declare(at.key("name"), step.Name)
	}
}

func (p *planner) checkAction(at place, step Step) {
	switch {
	case step.Patch != nil:
		p.checkPatch(at, *step.Patch)
	case step.Replace != nil:
		p.checkPatch(at, *step.Replace)
	case step.Delete != nil:
		p.checkDelete(at, *step.Delete)
	case step.Evict != nil:
		p.checkSelector(at, *step.Evict)
	case step.Exit != nil:
		p.checkSelector(at, step.Exit.Selector)
		at.key("code").exitCode(step.Exit.Code)
	case step.Containers != nil:
		p.checkContainerChange(at, *step.Containers)
	case step.Node != nil:
		p.checkNodeChange(at, *step.Node)
	case step.Partition != nil:
		p.checkSelector(at, step.Partition.Selector)
		at.key("for").positiveDuration(step.Partition.For.Duration)
	case step.Kill != nil:
		p.checkProcessChange(at, *step.Kill)
	case step.Start != nil:
		p.checkProcessChange(at, *step.Start)
	case step.Restart != nil:
		p.checkProcessChange(at, *step.Restart)
	case step.Pause != nil || step.Stall != nil:
		pause := cmp.Or(step.Pause, step.Stall)
		p.checkProcessChange(at, ProcessChange{Process: pause.Process})
		at.key("for").positiveDuration(pause.For.Duration)
	case step.Inject != nil:
		p.checkInject(at, *step.Inject)
	case step.Heal != nil:
		p.checkHeal(at, *step.Heal)
	case step.Sleep != nil:
		at.duration(step.Sleep.Duration)
		p.pass(at, step.Sleep.Duration)
	case step.Expect != nil:
		p.checkCheck(at, *step.Expect)
	case step.Await != nil:
		p.checkAwait(at, *step.Await)
	case step.Keep != nil:
		p.checkCheck(at, step.Keep.Check)
		at.key("for").positiveDuration(step.Keep.For.Duration)
		p.pass(at.key("for"), step.Keep.For.Duration)
	case step.Get != nil:
		at.forbid("get reads objects; use expect for requests", key{"request", step.Get.Request != nil})
		at.forbid("goes only with subresource: log", key{"container", step.Get.Container != "" && step.Get.Subresource != "log"})
		if subresource := step.Get.Subresource; subresource == "" || subresource == "status" {
			p.checkCheck(at, step.Get.Check)
		} else {
			p.checkCheckOn(at, step.Get.Check, "") // the answer may be of another kind
		}
	}
}

func (p *planner) checkPatch(at place, patch Patch) {
	p.checkSelector(at, patch.Selector)
	at.exactlyOne(key{"merge", patch.Merge != nil}, key{"json", patch.JSON != nil},
		key{"strategic", patch.Strategic != nil}, key{"condition", patch.Condition != nil})
	at.forbid("must be a part of the object, such as {spec: {suspend: true}}",
		key{"merge", patch.Merge != nil && firstByte(patch.Merge) != '{'},
		key{"strategic", patch.Strategic != nil && firstByte(patch.Strategic) != '{'})
	p.checkMentionsIn(at.key("merge"), patch.Merge)
	p.checkMentionsIn(at.key("json"), patch.JSON)
	p.checkMentionsIn(at.key("strategic"), patch.Strategic)
	if patch.JSON != nil {
		checkOperations(at.key("json"), patch.JSON)
	}
	if condition := patch.Condition; condition != nil {
		if at.key("condition.type").required(condition.Type) {
			checkConditionType(at.key("condition"), condition.Type)
		}
		if condition.Status != "" {
			oneOf(at.key("condition.status"), "status", conditionStatus(string(condition.Status)), conditionStatuses...)
		}
	}
}

func checkOperations(list place, data json.RawMessage) {
	var operations []struct {
		Op    string          `json:"op"`
		Path  *string         `json:"path"`
		From  *string         `json:"from"`
		Value json.RawMessage `json:"value"`
	}
	if json.Unmarshal(data, &operations) != nil {
		list.failf("must be a list of operations, such as [{op: remove, path: /metadata/finalizers}]")
		return
	}
	for i, operation := range operations {
		at := list.item(i)
		oneOf(at.key("op"), "operation", operation.Op, "add", "remove", "replace", "move", "copy", "test")
		checkPointer(at.key("path"), operation.Path)
		switch operation.Op {
		case "move", "copy":
			checkPointer(at.key("from"), operation.From)
		case "add", "replace", "test":
			at.key("value").required(string(operation.Value))
		}
	}
}

func checkPointer(at place, pointer *string) {
	if pointer == nil || *pointer != "" && !strings.HasPrefix(*pointer, "/") {
		at.failf("must be a JSON pointer, such as /spec/suspend")
	}
}

func (p *planner) checkDelete(at place, deletion Delete) {
	p.checkSelector(at, deletion.Selector)
	if grace := deletion.GracePeriod; grace != nil {
		at.key("gracePeriod").duration(grace.Duration)
		if grace.Duration%time.Second != 0 {
			at.key("gracePeriod").failf("must be whole seconds, not %s", grace.Duration)
		}
	}
	if deletion.Propagation != "" {
		oneOf(at.key("propagation"), "propagation", deletion.Propagation,
			metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan)
	}
	if deletion.Collection {
		at.forbid("a collection is a type in one namespace, narrowed by labels alone",
			key{"object", strings.ContainsAny(deletion.Object, "/$")}, key{"namespace", deletion.Namespace == AllNamespaces},
			key{"ownedBy", deletion.OwnedBy != ""}, key{"where", deletion.Where != ""}, key{"limit", deletion.Limit != 0})
	}
}

func (p *planner) checkAwait(at place, await Await) {
	if await.Fault == "" {
		p.checkCheck(at, await.Check)
	} else {
		faultAt := at.key("fault")
		p.later(func(s *scope) { s.fault(faultAt, await.Fault) })
		at.forbid("cannot stand beside fault",
			append(await.objectKeys(), key{"request", await.Request != nil}, key{"count", await.Count != nil})...)
	}
	at.key("within").duration(await.Timeout())
	if await.NotBefore != nil {
		at.key("notBefore").duration(await.NotBefore.Duration)
		if await.NotBefore.Duration > await.Timeout() {
			at.key("notBefore").failf("is later than within, which is %s", await.Timeout())
		}
	}
	checkBudget(at.key("budget"), await)
	at.filled("within", "notBefore", "since", "fault")
	if since := await.Since; since != "" {
		p.later(func(s *scope) {
			if !s.names[since] {
				at.key("since").failf("no earlier step is called %q%s", since, hint(s, at, since, s.names))
			}
		})
	}
}

func (p *planner) checkApply(at place, step Step) {
	at.key("copies").optionalCount(step.Copies, MaxObjects)
	if step.Copies > MaxObjects || p.manifests.overLimit() {
		return
	}
	var nodes []NodeGroup
	for _, manifest := range *step.Manifests() {
		var object struct {
			metav1.TypeMeta
			Metadata struct{ Name any }
		}
		if json.Unmarshal(manifest.Object, &object) == nil && object.APIVersion == "v1" && object.Kind == "Node" {
			name, _ := object.Metadata.Name.(string) // one that is computed may be any
			nodes = append(nodes, NodeGroup{Name: name})
			if step.Copies > 0 {
				nodes[len(nodes)-1].Count = new(step.Copies)
			}
		}
	}
	objects := len(*step.Manifests()) * max(step.Copies, 1)
	p.later(func(s *scope) { s.apply(at, objects, nodes) })
}

func (p *planner) checkNodeChange(at place, change NodeChange) {
	if strings.HasPrefix(change.Name, "$") {
		p.checkReference(at.key("name"), change.Name)
	} else if at.key("name").required(change.Name) && !p.nodeNames[change.Name] {
		p.later(func(s *scope) { s.checkNode(at, change.Name) })
	}
	oneOf(at.key("state"), "state", change.State, NodeDown, NodeNotReady, NodePoweredOff, NodeUp, NodeGone)
}

func (p *planner) checkContainerChange(at place, change ContainerChange) {
	at.filled("container", "ready")
	p.checkSelector(at, change.Selector)
	checkAnswers(at, change.HTTP, change.TCP, change.Exec)
	checkUsage(at, change.Usage)
	if change.Ready == nil && len(change.HTTP)+len(change.TCP)+len(change.Exec)+len(change.Usage) == 0 {
		at.failf("it changes nothing; give ready, http, tcp, exec or usage")
	}
}

func (p *planner) checkProcessChange(at place, change ProcessChange) {
	processAt := at.key("process")
	// An adjustment is right or wrong for a Controller, whichever variant runs it.
	var adjusted []string
	p.later(func(s *scope) {
		program, known := s.programs.checkProcess(processAt, change.Process)
		if known && change.Version != "" && len(program.Images) > 0 && change.Process != program.Name {
			processAt.failf("a version is for all of %s, whose manifests decide how its pods are replaced", program.Name)
		}
		if known && (change.Version != "" || change.Config != nil) && !slices.Contains(adjusted, program.use) {
			before := len(p.found)
			if checkAdjustment(at, *program.Controller, change.Version, change.Config, nil); len(p.found) == before {
				adjusted = append(adjusted, program.use)
			}
		}
	})
}

func (p *planner) checkInject(at place, fault faults.Fault) {
	at.report(fault.Validate())
	at.filled("times", "for", "probability", "skip")
	p.later(func(s *scope) { s.inject(at, &fault) })
	if fault.Request != nil {
		p.checkRequest(at.key("request"), *fault.Request)
	}
	if watch := fault.Watch; watch != nil {
		at.key("watch").filled("from", "resource")
		checkResource(at.key("watch.resource"), watch.Resource)
		if fromAt := at.key("watch.from"); !slices.Contains([]string{"", "kubelet", faults.Scenario}, watch.From) {
			p.later(func(s *scope) { s.programs.checkProcess(fromAt, watch.From) })
		}
	}
	if fault.By != nil && fault.By.Duration > 0 {
		at.key("by").duration(fault.By.Duration)
	}
	if fault.For != nil && fault.For.Duration > 0 {
		at.key("for").duration(fault.For.Duration)
	}
}

func (p *planner) checkHeal(at place, heal faults.Heal) {
	if nameAt := at.key("name"); nameAt.required(heal.Name) {
		p.later(func(s *scope) {
			if injected := s.fault(nameAt, heal.Name); injected != nil {
				at.report(heal.ValidateFor(*injected.Fault))
				injected.healed = true
			}
		})
	}
}
