package redact

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var samples = map[string]string{
	"token eyJhbGc.eyJzdWI.c2ln was refused":                                 "token [redacted] was refused",
	"Authorization: Bearer made-up-token-0123456789":                         "Authorization: Bearer [redacted]",
	`"Authorization":["Basic bWFkZTp1cA=="]`:                                 `"Authorization":["Basic [redacted]"]`,
	"dial amqp://guest:made-up@broker:5672/":                                 "dial amqp://guest:[redacted]@broker:5672/",
	"-----BEGIN EC PRIVATE KEY-----\nbWFk\nZQ==\n-----END EC PRIVATE KEY---": "-----BEGIN EC PRIVATE KEY-----[redacted]-----END EC PRIVATE KEY---",
	`"Response Body" body="{\"kind\":\"Secret\"}"` + "\nnext":                "\"Response Body [redacted]\nnext",
	"a\n\t00000000  6b 38 73 00 0a 0c 0a 02  76 31 12 06  |k8s.....v1..|\nb": "a\nb",
	"a bearer token is missing":                                              "a bearer token is missing",
	"oci://registry:5000/app@sha256:0123":                                    "oci://registry:5000/app@sha256:0123",
	"Basic functionality":                                                    "Basic functionality",
}

func TestText(t *testing.T) {
	for text, want := range samples {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
		// Saved files are redacted again when they are read.
		if again := Text(want); again != want {
			t.Errorf("Text(%q) = %q", want, again)
		}
	}
}

func TestJSONIsTextOfEachString(t *testing.T) {
	pieces := []*rapid.Generator[string]{rapid.String(), rapid.SampledFrom([]string{`"`, `\`, "\n", "<"})}
	for text := range samples {
		pieces = append(pieces, rapid.Just(text))
	}
	text := rapid.Map(rapid.SliceOfN(rapid.OneOf(pieces...), 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		first := text.Draw(t, "first")
		second := text.Draw(t, "second")
		encoded, _ := json.Marshal([]any{first, uint64(1<<64 - 1), second})
		want, _ := json.Marshal([]any{Text(first), uint64(1<<64 - 1), Text(second)})
		if got := JSON(encoded); string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestOnlyTheCredentialsOfASecretAreMasked(t *testing.T) {
	masker := Masker(Credentials(map[string][]byte{
		"username": []byte("postgres"), "pass": []byte("short"), "PASSWORD": []byte("made-up-1\n"), "old-password": []byte("made-up-12"),
	}))
	const expected = "postgres short [redacted] [redacted] [redacted]"
	if got := masker.Replace("postgres short made-up-1 made-up-12 bWFkZS11cC0xMg=="); got != expected {
		t.Error(got)
	}
}
