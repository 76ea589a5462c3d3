package shell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/filetree"
)

// comparisons has the results of cmp.Compare for which each operator holds.
var comparisons = map[string][]int{
	"=": {0}, "==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1},
	"-eq": {0}, "-ne": {-1, 1}, "-lt": {-1}, "-le": {-1, 0}, "-gt": {1}, "-ge": {0, 1},
}

var fileTests = map[string]func(filetree.Place) bool{
	"-e": func(filetree.Place) bool { return true },
	"-r": func(filetree.Place) bool { return true },
	"-x": func(at filetree.Place) bool { return at.Inode.Mode.IsDir() || at.Inode.Perm()&0o111 != 0 },
	"-w": func(at filetree.Place) bool { return !at.ReadOnly },
	"-s": func(at filetree.Place) bool { return at.Inode.Mode.IsDir() || at.Inode.Size() > 0 },
	"-f": isOfType(0), "-d": isOfType(fs.ModeDir), "-L": isOfType(fs.ModeSymlink), "-h": isOfType(fs.ModeSymlink),
	"-c": isOfType(filetree.DeviceMode.Type()), "-b": isOfType(fs.ModeDevice), "-p": isOfType(fs.ModeNamedPipe), "-S": isOfType(fs.ModeSocket),
}

func isOfType(kind fs.FileMode) func(filetree.Place) bool {
	return func(at filetree.Place) bool { return at.Inode.Mode.Type() == kind }
}

var errExpression = errors.New("syntax error")

// test stands in for the interpreter's, which expands its operands again and takes any text for zero.
func test(c *call) error {
	args := c.args[1:]
	if c.name() == "[" {
		if len(args) == 0 || args[len(args)-1] != "]" {
			return c.fail(statusUsage, errors.New("missing ]"))
		}
		args = args[:len(args)-1]
	}
	if len(args) > maxScriptDepth {
		return errNotModelled
	}
	holds, err := c.holds(args)
	switch {
	case errors.Is(err, errNotModelled):
		return err
	case errors.Is(err, errExpression) && slices.ContainsFunc(args, isTestOperator):
		return errNotModelled
	case err != nil:
		return c.fail(statusUsage, err)
	case !holds:
		return status(1)
	}
	return nil
}

// isTestOperator finds those that the shells, each in its way, may make sense of where POSIX says nothing.
func isTestOperator(arg string) bool {
	return slices.Contains([]string{"-a", "-o", "!", "(", ")"}, arg)
}

func (c *call) holds(args []string) (bool, error) {
	switch {
	case len(args) <= 1:
		return len(args) == 1 && args[0] != "", nil
	case len(args) == 3 && (args[1] == "<=" || args[1] == ">="):
		return false, errExpression
	case len(args) == 3 && comparisons[args[1]] != nil:
		return compare(args[0], args[1], args[2])
	case len(args) == 3 && slices.Contains([]string{"-nt", "-ot", "-ef"}, args[1]):
		return false, errNotModelled
	}
	for _, connective := range []string{"-o", "-a"} {
		if at := outsideParentheses(args, connective); at > 0 {
			left, leftErr := c.holds(args[:at])
			right, rightErr := c.holds(args[at+1:])
			return left && right || connective == "-o" && (left || right), cmp.Or(leftErr, rightErr)
		}
	}
	switch {
	case args[0] == "!":
		holds, err := c.holds(args[1:])
		return !holds, err
	case args[0] == "(" && args[len(args)-1] == ")":
		return c.holds(args[1 : len(args)-1])
	case len(args) == 2:
		return c.holdsFor(args[0], args[1])
	}
	return false, errExpression
}

// outsideParentheses finds the last of the operators that has operands on both sides, or returns 0.
func outsideParentheses(args []string, operators ...string) int {
	depth := 0
	for at := len(args) - 1; at > 0; at-- {
		switch {
		case args[at] == ")":
			depth++
		case args[at] == "(":
			depth--
		case depth == 0 && at < len(args)-1 && slices.Contains(operators, args[at]):
			return at
		}
	}
	return 0
}

func (c *call) holdsFor(operator, operand string) (bool, error) {
	switch {
	case operator == "-n" || operator == "-z":
		return (operand == "") == (operator == "-z"), nil
	case operator == "-t":
		return false, nil
	case fileTests[operator] != nil:
		at, err := c.find(operand, operator != "-L" && operator != "-h")
		if wanted := map[string]fs.FileMode{"-r": mayRead, "-w": mayWrite}[operator]; err == nil && wanted != 0 && !at.ReadOnly {
			c.needsPermission(operand, at.Inode, wanted)
		}
		return err == nil && fileTests[operator](at), nil
	case len(operator) == 2 && operator[0] == '-':
		return false, errNotModelled
	}
	return false, errExpression
}

func compare(left, operator, right string) (bool, error) {
	order := strings.Compare(left, right)
	if operator[0] == '-' {
		a, b, err := integers(left, right)
		if err != nil {
			return false, err
		}
		order = cmp.Compare(a, b)
	}
	return slices.Contains(comparisons[operator], order), nil
}

func integers(left, right string) (a, b int64, err error) {
	a, leftErr := strconv.ParseInt(strings.TrimSpace(left), 10, 64)
	b, rightErr := strconv.ParseInt(strings.TrimSpace(right), 10, 64)
	if leftErr != nil || rightErr != nil {
		return 0, 0, fmt.Errorf("%q or %q is not an integer", left, right)
	}
	return a, b, nil
}

// exprOperators go from the loosest to the tightest.
var exprOperators = [][]string{{"|"}, {"&"}, {"=", "==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

func expr(c *call) error {
	if len(c.args) > maxScriptDepth || slices.ContainsFunc(c.args, func(arg string) bool {
		return slices.Contains([]string{":", "match", "substr", "index", "length"}, arg)
	}) {
		return errNotModelled
	}
	value, err := evaluate(c.args[1:])
	if !c.busyBox() && value != "0" && strings.Trim(value, "-0") == "" && value != "" {
		return errNotModelled
	}
	if err != nil {
		return c.fail(statusUsage, err)
	}
	if err := c.printLines(value); err != nil || !isNull(value) {
		return err
	}
	return status(1)
}

func isNull(value string) bool { return value == "" || value == "0" }

func evaluate(args []string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	for _, operators := range exprOperators {
		if at := outsideParentheses(args, operators...); at > 0 {
			left, leftErr := evaluate(args[:at])
			right, rightErr := evaluate(args[at+1:])
			if err := cmp.Or(leftErr, rightErr); err != nil {
				return "", err
			}
			return operate(left, args[at], right)
		}
	}
	if len(args) > 2 && args[0] == "(" && args[len(args)-1] == ")" {
		return evaluate(args[1 : len(args)-1])
	}
	return "", errExpression
}

func operate(left, operator, right string) (string, error) {
	a, b, err := integers(left, right)
	switch {
	case operator == "|" && isNull(left):
		return cmp.Or(right, "0"), nil
	case operator == "&" && (isNull(left) || isNull(right)):
		return "0", nil
	case operator == "|" || operator == "&":
		return left, nil
	case comparisons[operator] != nil:
		order := cmp.Compare(a, b)
		if err != nil {
			order = strings.Compare(left, right)
		}
		if slices.Contains(comparisons[operator], order) {
			return "1", nil
		}
		return "0", nil
	case err != nil:
		return "", err
	case operator == "+":
		a += b
	case operator == "-":
		a -= b
	case operator == "*":
		a *= b
	case b == 0:
		return "", errors.New("division by zero")
	case operator == "/":
		a /= b
	default:
		a %= b
	}
	return strconv.FormatInt(a, 10), nil
}
