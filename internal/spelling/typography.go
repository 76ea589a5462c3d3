package spelling

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isQuote(r rune) bool { return unicode.Is(unicode.Quotation_Mark, r) || r == '`' || r == '´' }

// InCurlyQuotes reports whether text stands between quotation marks that a word processor or a chat has put in
// place of plain ones. YAML takes those for a part of the text.
func InCurlyQuotes(text string) bool {
	first, size := utf8.DecodeRuneInString(text)
	last, _ := utf8.DecodeLastRuneInString(text[size:])
	return isQuote(first) && isQuote(last) && max(first, last) > unicode.MaxASCII
}

// Stray says what a name or a status word has picked up in being pasted or typed, or returns "". Such a word
// looks right, and equals none that a program writes.
func Stray(word string) string {
	first, _ := utf8.DecodeRuneInString(word)
	last, size := utf8.DecodeLastRuneInString(word)
	// A phrase may end in something that it quotes.
	if isQuote(first) || isQuote(last) && !strings.ContainsFunc(word[:len(word)-size], isQuote) {
		return fmt.Sprintf("the quotation marks in %s are a part of the word; remove them", word)
	}
	hasASCII := strings.ContainsFunc(word, func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsLetter(r) })
	for _, r := range word {
		isLookalike := hasASCII && r > unicode.MaxASCII &&
			(unicode.In(r, unicode.Dash, unicode.Quotation_Mark, unicode.Cyrillic, unicode.Greek) || r == '…')
		isFullWidth := r >= '！' && r <= '～' && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '＝')
		if !unicode.IsPrint(r) || isLookalike || isFullWidth {
			return fmt.Sprintf("%q holds the character %U, which is invisible or looks like another; type the word again", word, r)
		}
	}
	if strings.TrimSpace(word) != word {
		return fmt.Sprintf("%q begins or ends with a space; remove it", word)
	}
	return ""
}
