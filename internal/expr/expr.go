// Package expr compiles and evaluates the CEL of scenario files: conditions over untyped JSON, with the
// libraries that Kubernetes offers in validation rules and the same limit on their cost.
package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// The variables of an expression about an object.
const (
	Self    = "self"
	OldSelf = "oldSelf"
)

// Vars holds the value of each variable: untyped JSON, as in an unstructured object. Whole numbers
// should be int64, which is how k8s.io/apimachinery/pkg/util/json decodes them; encoding/json makes them
// float64, which compares well but has no % operator. A variable may be left out, as oldSelf is for an
// object's first version.
type Vars map[string]any

// Expression is a compiled condition or value. It is safe for concurrent use.
type Expression struct {
	source  string
	program cel.Program
	uses    map[string]bool
	tree    *celast.AST
}

// ErrTooCostly is wrapped by the error of an evaluation that was cut short.
var ErrTooCostly = errors.New("the expression is too costly to evaluate")

// UnknownNameError says that an expression uses a variable or function that does not exist.
type UnknownNameError struct {
	Name string
}

func (e *UnknownNameError) Error() string { return fmt.Sprintf("unknown name %q", e.Name) }

var kubernetesEnv = sync.OnceValue(func() *cel.Env {
	return environment.MustBaseEnvSet(version.MajorMinor(1, 35)).StoredExpressionsEnv()
})

// Compile checks an expression that may use the named variables, and no others. Its error is one line.
func Compile(source string, variables ...string) (*Expression, error) {
	return Compiler(variables...)(source)
}

// Compiler is [Compile] for many expressions. Declaring the variables is most of the work, and is done once.
func Compiler(variables ...string) func(source string) (*Expression, error) {
	return compiler(variables, true)
}

func compiler(variables []string, isCondition bool) func(source string) (*Expression, error) {
	declare := sync.OnceValues(func() (*cel.Env, error) {
		declarations := make([]cel.EnvOption, len(variables))
		for i, name := range variables {
			declarations[i] = cel.Variable(name, cel.DynType)
		}
		return kubernetesEnv().Extend(declarations...)
	})
	return func(source string) (*Expression, error) {
		env, err := declare()
		if err != nil {
			return nil, err
		}
		return compile(env, source, isCondition)
	}
}

func compile(env *cel.Env, source string, isCondition bool) (*Expression, error) {
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, compileError(issues.Errors()[0])
	}
	if result := ast.OutputType(); isCondition && result.Kind() != types.BoolKind && result.Kind() != types.DynKind {
		return nil, fmt.Errorf("the result must be true or false, but has type %s", result)
	}
	program, err := env.Program(ast)
	if err != nil {
		return nil, err
	}
	uses := map[string]bool{}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		uses[reference.Name] = true
	}
	return &Expression{source: source, program: program, uses: uses, tree: ast.NativeRep()}, nil
}

var undeclared = regexp.MustCompile(`^undeclared reference to '([^']+)'`)

func compileError(issue *cel.Error) error {
	if name := undeclared.FindStringSubmatch(issue.Message); name != nil {
		return &UnknownNameError{Name: name[1]}
	}
	message := strings.Join(strings.Fields(issue.Message), " ")
	if issue.Location == nil || issue.Location.Column() < 0 {
		return errors.New(message)
	}
	return fmt.Errorf("%s, at %d:%d of the expression", message, issue.Location.Line(), issue.Location.Column()+1)
}

// Eval reports whether the expression holds. An error means that it could not be evaluated, usually for
// want of a field, and gives the reason; the result is then false.
func (e *Expression) Eval(vars Vars) (bool, error) {
	value, _, err := e.program.Eval(map[string]any(vars))
	if err != nil {
		if errors.As(err, &interpreter.EvalCancelledError{}) {
			return false, fmt.Errorf("%w: %w", ErrTooCostly, err)
		}
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("the result must be true or false, but has type %s", value.Type().TypeName())
	}
	return bool(holds), nil
}

// Uses reports whether the expression reads a variable, so that callers can skip preparing the others.
func (e *Expression) Uses(variable string) bool { return e.uses[variable] }

// String returns the source.
func (e *Expression) String() string { return e.source }
