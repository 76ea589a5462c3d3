package shell

import (
	"regexp"
	"strconv"
	"strings"
)

type expressionSyntax uint8

const (
	basicSyntax expressionSyntax = iota
	extendedSyntax
)

var (
	expressionToken = regexp.MustCompile(`(?s)\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|.`)
	backReference   = regexp.MustCompile(`\\[1-9]`)
)

// compileExpression reads a POSIX regular expression. Go has no back-references.
func compileExpression(source string, kind expressionSyntax) (*regexp.Regexp, error) {
	translated, approximate, err := translateExpression(source, kind)
	if err != nil || approximate {
		return nil, unknownExpression(source)
	}
	return compileTranslated(source, translated)
}

func unknownExpression(source string) error { return NotModelled("the regular expression " + source) }

func compileTranslated(source, translated string) (*regexp.Regexp, error) {
	expression, err := regexp.Compile("(?s)" + translated)
	if err != nil || len(translated) > maxPatternBytes {
		return nil, unknownExpression(source)
	}
	expression.Longest()
	return expression, nil
}

// translateExpression writes it as Go does. A back-reference becomes a copy of its group, which matches more.
func translateExpression(source string, kind expressionSyntax) (translated string, approximate bool, err error) {
	tokens := expressionToken.FindAllString(source, -1)
	var starts, open []int
	groups := map[int]string{}
	atStart := true
	for i, token := range tokens {
		escaped := len(token) == 2 && token[0] == '\\'
		if kind == basicSyntax {
			token = asExtended(token, atStart, tokens[i+1:])
			escaped = len(token) == 2 && token[0] == '\\'
		}
		switch {
		case token[0] == '[' && len(token) > 1:
			token = strings.ReplaceAll(token, `\`, `\\`)
		case escaped && backReference.MatchString(token):
			number, _ := strconv.Atoi(token[1:])
			token, approximate = "(?:"+groups[number]+")", true
		case escaped && strings.Contains("wWsSbB", token[1:]):
		case escaped && strings.Contains("<>`'", token[1:]), len(translated) > maxPatternBytes:
			return "", false, unknownExpression(source)
		case escaped:
			token = regexp.QuoteMeta(token[1:])
		case token == "?" && (atStart || strings.Contains("*+?}", translated[len(translated)-1:])), token == "{" && !isRepetition(tokens[i+1:]):
			return "", false, unknownExpression(source)
		case token == "(":
			starts = append(starts, len(translated)+1)
			open = append(open, len(starts))
		case token == ")" && len(open) > 0:
			number := open[len(open)-1]
			groups[number] = strings.Trim(translated[starts[number-1]:], "^$")
			open = open[:len(open)-1]
		}
		translated += token
		atStart = token == "(" || token == "|" || token == "^" && atStart
	}
	return translated, approximate, nil
}

func isRepetition(rest []string) bool { return len(rest) > 0 && rest[0] >= "0" && rest[0] <= "9" }

// asExtended respells a token of a basic expression, in which some operators need a backslash and others a place.
func asExtended(token string, atStart bool, rest []string) string {
	const needBackslash = "+?(){}|"
	atEnd := len(rest) == 0 || rest[0] == `\)` || rest[0] == `\|`
	switch {
	case len(token) == 1 && strings.Contains(needBackslash, token), token == "*" && atStart, token == "^" && !atStart, token == "$" && !atEnd:
		return `\` + token
	case len(token) == 2 && token[0] == '\\' && strings.Contains(needBackslash, token[1:]):
		return token[1:]
	}
	return token
}
