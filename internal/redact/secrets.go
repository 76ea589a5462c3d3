package redact

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// credentialKey fits the keys of a Secret that do not hold a name, an address or a certificate.
var credentialKey = regexp.MustCompile(`(?i)pass|pwd|token|secret|credential|cookie|key`)

// Credentials returns the values of a Secret that are to be masked wherever a program prints them. A short value
// is left out, since it would be found inside other words.
func Credentials(data map[string][]byte) (values []string) {
	const shortest = 8
	for key, value := range data {
		if text := strings.TrimSpace(string(value)); len(text) >= shortest && credentialKey.MatchString(key) && utf8.ValidString(text) {
			values = append(values, text, base64.StdEncoding.EncodeToString(value))
		}
	}
	slices.Sort(values)
	return values
}

// Masker replaces each of the values by [Mark]. Of two that begin alike, it takes the longer.
func Masker(values []string) *strings.Replacer {
	var pairs []string
	for _, value := range slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, value, Mark)
	}
	return strings.NewReplacer(pairs...)
}
