package gotest

import (
	"fmt"
	"slices"
	"strings"
)

// CommandLine has the words of one, by whom they are for.
type CommandLine struct {
	// Own are Lockstep's flags with their values, as typed.
	Own      []string
	Packages []string
	// Flags are go test's, each in one word.
	Flags []string
	// Args are for the test binary: the suite's own flags, and all that follows -args or --.
	Args []string
}

// Split sorts a command line. Own says how many words one of Lockstep's flags takes when it has no equals
// sign, and 0 for any other name. Those are spelled with two dashes, so -seed is still a suite's to define.
//
// Unlike go test, it takes packages after any flag, where go test would hand them to the test binary unread.
func Split(args []string, own func(name string) (words int)) (CommandLine, error) {
	var line CommandLine
	for len(args) > 0 {
		arg := args[0]
		w, isFlag := parseWord(arg)
		w, d, known := w.lookUp()
		words := 1
		switch {
		case arg == "--" || arg == "-args" || arg == "--args":
			line.Args = append(line.Args, args[1:]...)
			return line, nil
		case !isFlag:
			line.Packages = append(line.Packages, arg)
		case slices.Contains([]string{"-h", "-help", "--help", "-?"}, arg):
			line.Own = append(line.Own, "--help")
		case strings.HasPrefix(arg, "--") && !strings.HasPrefix(arg, "--test.") && own(w.name) > 0:
			if !w.hasValue {
				words = own(w.name)
			}
			if words > len(args) {
				return CommandLine{}, fmt.Errorf("%s needs a value", arg)
			}
			line.Own = append(line.Own, args[:words]...)
		case known:
			if !w.hasValue && d.kind != toggle && len(args) > 1 {
				w = word{w.name, args[1], true}
				words = 2
			}
			line.Flags = append(line.Flags, w.String())
		default:
			if w.takes(args[1:]) {
				words = 2
			}
			// Only the suite knows whether its flag has a value, and a wrong guess would leave a package untested.
			if words == 2 && len(line.Packages) == 0 && !strings.HasPrefix(w.name, "ginkgo.") && looksLikePackage(args[1]) {
				return CommandLine{}, fmt.Errorf("%s may be a package or the value of %s: name the packages first, or write %[2]s=VALUE", args[1], arg)
			}
			line.Args = append(line.Args, args[:words]...)
		}
		args = args[words:]
	}
	return line, nil
}

// takes guesses whether a flag of the suite has the first of the following words as its value.
func (w word) takes(following []string) bool {
	if w.hasValue || len(following) == 0 {
		return false
	}
	if name, isGinkgos := strings.CutPrefix(w.name, "ginkgo."); isGinkgos {
		return !slices.Contains(ginkgoToggles, name)
	}
	return !strings.HasPrefix(following[0], "-")
}

func looksLikePackage(arg string) bool {
	return strings.HasPrefix(arg, ".") || strings.Contains(arg, "/")
}
