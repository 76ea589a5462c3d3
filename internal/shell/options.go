package shell

import (
	"slices"
	"strings"
)

var (
	optionLetters = map[rune]string{'a': "allexport", 'C': "noclobber", 'e': "errexit", 'f': "noglob", 'u': "nounset", 'x': "xtrace", 'v': "verbose"}
	bashLetters   = map[rune]string{'E': "errtrace", 'T': "functrace"}
	setOptions    = []string{"allexport", "noclobber", "errexit", "noglob", "nounset", "xtrace", "verbose", "pipefail"}
	// Of these, errtrace and functrace concern traps that end the following of a script anyway.
	bashSetOptions = []string{"errtrace", "functrace"}
	shoptOptions   = []string{"inherit_errexit", "nullglob", "dotglob", "extglob", "expand_aliases"}
)

// readOptions reads those of set, or of a shell's command line, for which extra has further letters.
func readOptions(args []string, bash bool, extra string, options map[string]bool) (operands []string, ended bool, err error) {
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		word := args[0]
		args = args[1:]
		if word == "--" || word == "-" {
			return args, word == "--", nil
		}
		if extra != "" && slices.Contains([]string{"--login", "--noprofile", "--norc"}, word) {
			continue
		}
		for _, letter := range word[1:] {
			name := optionLetters[letter]
			switch {
			case strings.ContainsRune(extra, letter):
				name = string(letter)
			case bash && bashLetters[letter] != "":
				name = bashLetters[letter]
			case letter == 'o' && len(args) > 0:
				name, args = args[0], args[1:]
				if !slices.Contains(setOptions, name) && (!bash || !slices.Contains(bashSetOptions, name)) {
					return nil, false, NotModelled("the shell option " + name)
				}
			case name == "":
				return nil, false, NotModelled("the shell option -" + string(letter))
			}
			options[name] = word[0] == '-'
		}
	}
	return args, false, nil
}

func setBuiltin(sh *shell, c *call) error {
	if len(c.args) == 1 {
		return errNotModelled
	}
	operands, ended, err := readOptions(c.args[1:], sh.bash, "", sh.options)
	if err == nil && (ended || len(operands) > 0) {
		sh.params, sh.newParams = operands, true
	}
	return err
}

func shoptBuiltin(sh *shell, c *call) error {
	o, err := c.parse("s u q")
	if err != nil {
		return err
	}
	if !sh.bash || !o.has("s", "u") || len(o.operands) == 0 {
		return errNotModelled
	}
	for _, name := range o.operands {
		if !slices.Contains(shoptOptions, name) {
			return NotModelled("the shell option " + name)
		}
		sh.options[name] = o.has("s")
	}
	return nil
}
