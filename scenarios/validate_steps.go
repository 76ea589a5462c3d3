package scenarios

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lockstep/lockstep/faults"
	"github.com/lockstep/lockstep/internal/action"
	"github.com/lockstep/lockstep/internal/spelling"
)

// scope follows one variant's steps in order, and knows what the next may refer to.
type scope struct {
	planner  *planner
	programs programs
	// names are those of the steps so far, and then of the nevers.
	names      []string
	remembered []string
	injected   map[string]faults.Fault
	// lasting marks the faults that are certainly not healed yet.
	lasting map[string]bool
	nodes   []string
	// unnamedNodes is set once a step has applied nodes whose names it leaves open.
	unnamedNodes bool
	// elapsed is the least simulated time that the steps so far take.
	elapsed time.Duration
	objects int
}

func newScope(p *planner, running programs) *scope {
	s := &scope{planner: p, programs: running, injected: map[string]faults.Fault{}, lasting: map[string]bool{}}
	for _, group := range nodesWithDefaults(p.Nodes) {
		if group.Count != nil && *group.Count > MaxNodes-len(s.nodes) {
			s.unnamedNodes = true
			break
		}
		s.nodes = append(s.nodes, group.Names()...)
	}
	return s
}

func (s *scope) declare(at place, name string) {
	if slices.Contains(s.names, name) {
		at.failf("there is already a step or never called %q", name)
		return
	}
	s.names = append(s.names, name)
}

func (s *scope) checkStep(at place, step Step) {
	if at.exactlyOne(step.actionKeys()...) {
		s.checkAction(at.key(step.Action()), step)
		at.forbid("goes only with apply", key{"copies", step.Copies != 0 && step.Apply == nil})
		at.forbid("goes only with a step that writes", key{"rejected", step.Rejected != "" && !action.Writes(step.Action())})
	}
	if step.Apply != nil {
		s.checkApply(at, step)
	}
	if step.Name != "" {
		s.declare(at.key("name"), step.Name)
	}
}

func (s *scope) checkAction(at place, step Step) {
	switch {
	case step.Patch != nil:
		s.checkPatch(at, *step.Patch)
	case step.Replace != nil:
		s.checkPatch(at, *step.Replace)
	case step.Delete != nil:
		s.checkDelete(at, *step.Delete)
	case step.Evict != nil:
		s.checkSelector(at, *step.Evict)
	case step.Exit != nil:
		s.checkSelector(at, step.Exit.Selector)
		at.key("code").exitCode(step.Exit.Code)
	case step.Node != nil:
		s.checkNodeChange(at, *step.Node)
	case step.Kill != nil:
		s.checkProcessChange(at, *step.Kill)
	case step.Start != nil:
		s.checkProcessChange(at, *step.Start)
	case step.Restart != nil:
		s.checkProcessChange(at, *step.Restart)
	case step.Pause != nil:
		s.programs.checkProcess(at.key("process"), step.Pause.Process)
		at.key("for").positiveDuration(step.Pause.For.Duration)
	case step.Inject != nil:
		s.checkInject(at, *step.Inject)
	case step.Heal != nil:
		if at.key("name").required(step.Heal.Name) && s.checkFaultName(at.key("name"), step.Heal.Name) {
			at.report(step.Heal.ValidateFor(s.injected[step.Heal.Name]))
			delete(s.lasting, step.Heal.Name)
		}
	case step.Sleep != nil:
		at.duration(step.Sleep.Duration)
		s.pass(at, step.Sleep.Duration)
	case step.Expect != nil:
		s.checkCheck(at, *step.Expect)
	case step.Await != nil:
		s.checkAwait(at, *step.Await)
	case step.Keep != nil:
		s.checkCheck(at, step.Keep.Check)
		at.key("for").positiveDuration(step.Keep.For.Duration)
		s.pass(at.key("for"), step.Keep.For.Duration)
	case step.Get != nil:
		at.forbid("get reads objects; use expect for requests", key{"request", step.Get.Request != nil})
		s.checkCheck(at, step.Get.Check)
	}
}

// pass adds to the time that the run must take, and blames the step that crosses the limit.
func (s *scope) pass(at place, d time.Duration) {
	if d < 0 || d > MaxSimulatedTime || s.elapsed > MaxSimulatedTime {
		return
	}
	if s.elapsed += d; s.elapsed > MaxSimulatedTime {
		at.failf("the steps up to here take more than the limit of %s of simulated time", simulatedTimeLimit)
	}
}

func (s *scope) checkApply(at place, step Step) {
	at.key("copies").optionalCount(step.Copies, MaxObjects)
	if step.Copies > MaxObjects || s.objects > MaxObjects || s.planner.manifests.overLimit() {
		return
	}
	if s.objects += len(*step.Apply) * max(step.Copies, 1); s.objects > MaxObjects {
		at.failf("the steps up to here apply more than the limit of %d objects", MaxObjects)
	}
	for _, manifest := range *step.Apply {
		var object metav1.PartialObjectMetadata
		if json.Unmarshal(manifest.Object, &object) != nil || object.APIVersion != "v1" || object.Kind != "Node" {
			continue
		}
		if step.Copies > MaxNodes-len(s.nodes) {
			at.key("copies").failf("this makes more than the limit of %d nodes", MaxNodes)
			return
		}
		group := NodeGroup{Name: object.Name}
		if step.Copies > 0 {
			group.Count = &step.Copies
		}
		s.nodes = append(s.nodes, group.Names()...)
		s.unnamedNodes = s.unnamedNodes || object.Name == ""
	}
}

func (s *scope) checkPatch(at place, patch Patch) {
	s.checkSelector(at, patch.Selector)
	at.exactlyOne(key{"merge", patch.Merge != nil}, key{"json", patch.JSON != nil},
		key{"strategic", patch.Strategic != nil}, key{"condition", patch.Condition != nil})
	at.forbid("must be a part of the object, such as {spec: {suspend: true}}",
		key{"merge", patch.Merge != nil && firstByte(patch.Merge) != '{'},
		key{"strategic", patch.Strategic != nil && firstByte(patch.Strategic) != '{'})
	if patch.JSON != nil {
		checkOperations(at.key("json"), patch.JSON)
	}
	if condition := patch.Condition; condition != nil {
		at.key("condition.type").required(condition.Type)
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

func (s *scope) checkDelete(at place, deletion Delete) {
	s.checkSelector(at, deletion.Selector)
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

func (s *scope) checkNodeChange(at place, change NodeChange) {
	if at.key("name").required(change.Name) && !s.unnamedNodes {
		oneOf(at.key("name"), "node", change.Name, s.nodes...)
	}
	oneOf(at.key("state"), "state", change.State, NodeDown, NodeUp)
}

func (s *scope) checkProcessChange(at place, change ProcessChange) {
	if program := s.programs.checkProcess(at.key("process"), change.Process); program != nil {
		checkAdjustment(at, program.Controller, change.Version, change.Config, nil)
	}
}

func (s *scope) checkInject(at place, fault faults.Fault) {
	at.report(fault.Validate())
	if s.lasting[fault.Name] && fault.Name != "" {
		at.key("name").failf("there is already a fault %q; heal it first, or choose another name", fault.Name)
	}
	s.injected[fault.Name], s.lasting[fault.Name] = fault, fault.For == nil
	if fault.Request != nil {
		s.programs.checkCaller(at.key("request.from"), fault.Request.From)
	}
	if fault.Watch != nil && !slices.Contains([]string{"", "kubelet", "scenario"}, fault.Watch.From) {
		s.programs.checkProcess(at.key("watch.from"), fault.Watch.From)
	}
	if fault.By != nil && fault.By.Duration > 0 {
		at.key("by").duration(fault.By.Duration)
	}
	if fault.For != nil && fault.For.Duration > 0 {
		at.key("for").duration(fault.For.Duration)
	}
}

func (s *scope) checkFaultName(at place, name string) bool {
	_, known := s.injected[name]
	if !known {
		at.failf("no earlier step injects a fault %q%s", name, spelling.Hint(name, sortedKeys(s.injected)))
	}
	return known
}

func (s *scope) checkAwait(at place, await Await) {
	if await.Fault == "" {
		s.checkCheck(at, await.Check)
	} else {
		s.checkFaultName(at.key("fault"), await.Fault)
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
	if await.Since != "" && !slices.Contains(s.names, await.Since) {
		at.key("since").failf("no earlier step is called %q%s", await.Since, spelling.Hint(await.Since, s.names))
	}
}
