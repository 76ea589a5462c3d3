package steps

import (
	"bytes"
	"encoding/json"
	"fmt"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lockstep/lockstep/internal/badinput"
	"github.com/lockstep/lockstep/internal/expr"
	"github.com/lockstep/lockstep/internal/judge/checks"
	"github.com/lockstep/lockstep/scenarios"
)

// fill gives a manifest or a patch its computed values. One without any is returned as it is.
func (p *player) fill(data json.RawMessage) (json.RawMessage, error) {
	var value any
	if !bytes.Contains(data, []byte(`"`+expr.ComputedKey+`"`)) {
		return data, nil
	}
	if err := utiljson.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	value, err := expr.Fill(value, p.compute)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// fillPatch returns a copy, as the run's own must stay as it is written.
func (p *player) fillPatch(patch scenarios.Patch) (_ *scenarios.Patch, err error) {
	for _, part := range []*json.RawMessage{&patch.Merge, &patch.JSON, &patch.Strategic} {
		if *part, err = p.fill(*part); err != nil {
			return nil, err
		}
	}
	return &patch, nil
}

func (p *player) compute(source string) (any, error) {
	compiled, err := p.compileValue(source)
	if err != nil {
		return nil, badinput.Errorf("%s: %v", expr.ComputedKey, err)
	}
	vars, hasSecret := p.world.Remembered(compiled)
	value, err := compiled.Value(vars)
	if err == nil {
		return value, nil
	}
	f := &failure{
		message:  "a value cannot be computed",
		expected: fmt.Sprintf("a value for `%s`", checks.Shorten(source, maxSummaryLength)), found: checks.Shorten(err.Error(), maxErrorLength),
	}
	if hasSecret {
		f.expected, f.found = "a value for "+expr.ComputedKey, "the reason is left out, as it may quote a Secret"
	}
	return nil, f
}
