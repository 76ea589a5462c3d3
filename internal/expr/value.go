package expr

import (
	"fmt"
	"reflect"

	"google.golang.org/protobuf/types/known/structpb"
)

// ValueCompiler is [Compiler] for expressions of any type.
func ValueCompiler(variables ...string) func(source string) (*Expression, error) {
	return compiler(variables, false)
}

// Value returns the result of an expression, ready to be encoded as JSON.
func (e *Expression) Value(vars Vars) (any, error) {
	value, _, err := e.program.Eval(map[string]any(vars))
	if err != nil {
		return nil, err
	}
	native, err := value.ConvertToNative(reflect.TypeFor[*structpb.Value]())
	converted, isJSON := native.(*structpb.Value)
	if err != nil || !isJSON {
		return nil, fmt.Errorf("the result has type %s, which a manifest cannot hold", value.Type().TypeName())
	}
	return converted.AsInterface(), nil
}
