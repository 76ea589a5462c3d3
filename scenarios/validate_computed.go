package scenarios

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/spelling"
)

// mention is a value in a manifest or a patch that is about a remembered object, or seems to be.
type mention struct {
	at     place
	source string
	// asText is set for a UID such as "$owner.metadata.uid", which would be sent as it is.
	asText bool
}

var (
	// variableInText also takes ${owner.metadata.uid} and $(owner.metadata.uid).
	variableInText = regexp.MustCompile(`^\$[{( ]*([A-Za-z_][\w.-]*)[ )}]*$`)
	plainKey       = regexp.MustCompile(`^[^.\[\]]+$`)
)

func isComputed(value any) bool {
	_, is := expr.Computed(value)
	return is
}

// mentionsIn searches untyped JSON, which is the value of a field of that name.
func mentionsIn(at place, field string, value any) (found []mention) {
	if source, is := expr.Computed(value); is {
		return []mention{{at: at.key(expr.ComputedKey), source: source}}
	}
	switch value := value.(type) {
	case string:
		if field == "uid" || strings.HasSuffix(field, "UID") {
			if match := variableInText.FindStringSubmatch(value); match != nil {
				return []mention{{at: at, source: match[1], asText: true}}
			}
		}
	case []any:
		for i, item := range value {
			found = append(found, mentionsIn(at.item(i), "", item)...)
		}
	case map[string]any:
		for _, name := range sortedKeys(value) {
			fieldAt, field := at.item(name), name
			if plainKey.MatchString(name) {
				fieldAt = at.key(name)
			}
			if pointer, isOperation := value["path"].(string); isOperation && name == "value" {
				field = pointer[strings.LastIndex(pointer, "/")+1:]
			}
			found = append(found, mentionsIn(fieldAt, field, value[name])...)
		}
	}
	return found
}

func (p *planner) checkMentionsIn(at place, patch json.RawMessage) {
	var value any
	if utiljson.Unmarshal(patch, &value) != nil {
		return
	}
	if isComputed(value) {
		at.failf("%s stands for a value inside a patch, not for all of it", expr.ComputedKey)
		return
	}
	p.checkMentions(mentionsIn(at, "", value))
}

func (p *planner) checkMentions(mentions []mention) {
	for _, m := range mentions {
		name, fields, _ := strings.Cut(m.source, ".")
		switch {
		case m.asText && slices.Contains(p.remembered, name):
			if fields == "" {
				m.source += ".metadata.uid"
			}
			m.at.failf("this text would be sent as it is; for the UID of the remembered object, write {%s: %s}", expr.ComputedKey, m.source)
		case m.asText:
		case strings.TrimSpace(m.source) == "":
			m.at.failf("must be CEL as text, such as owner.metadata.uid")
		case strings.HasPrefix(m.source, "$"):
			m.at.failf("bad CEL: a remembered object has no $ here; did you mean %q?", m.source[1:])
		default:
			p.checkValueCEL(m.at, m.source)
		}
	}
}

func (p *planner) checkValueCEL(at place, source string) {
	// The hints for a check's CEL would suggest self, which a manifest lacks.
	compiled, err := p.compileValue(source)
	if unknown, ok := errors.AsType[*expr.UnknownNameError](err); ok {
		at.failf("bad CEL: %v; no earlier step says `as: %s`%s", err, unknown.Name, spelling.Hint(unknown.Name, p.remembered))
	} else if err != nil {
		at.failf("bad CEL: %v", err)
	}
	p.requireRemembered(at, compiled)
}
