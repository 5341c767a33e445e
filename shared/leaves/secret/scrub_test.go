package secret_test

import (
	"bytes"
	"encoding/base64"
	stdjson "encoding/json"
	"flag"
	"fmt"
	"html"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/liaison/liaison/shared/leaves/secret"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a seed on the command line wins
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

func quote(s string) string {
	quoted, _ := stdjson.Marshal(s)
	return string(quoted)
}

func jsonEscape(s string) string { q := quote(s); return q[1 : len(q)-1] }

func every[T byte | uint16](format string, units []T) string {
	var out strings.Builder
	for _, u := range units {
		fmt.Fprintf(&out, format, u)
	}
	return out.String()
}

// escapers are what real encoders do, from the standard library where it has one.
var escapers = []func(string) string{
	func(s string) string { return s },
	jsonEscape,
	func(s string) string { return strings.ReplaceAll(jsonEscape(s), "/", `\/`) },
	url.QueryEscape,
	url.PathEscape,
	html.EscapeString,
	func(s string) string { return every(`\u%04x`, utf16.Encode([]rune(s))) },
	func(s string) string { return every(`\u%04X`, utf16.Encode([]rune(s))) },
	func(s string) string { return every("%%%02x", []byte(s)) },
}

var (
	values = rapid.StringOfN(rapid.RuneFrom([]rune("abnuXYZ0259_-+/= \"\\%&<'?~é😀\n")), secret.MinLength, 40, -1)
	around = rapid.StringOfN(rapid.RuneFrom([]rune(`anu05 "\%&+{}:,`)), 0, 8, -1)
)

// echo draws a spelling of value as an app might send it back.
func echo(t *rapid.T, value string) string {
	escape := rapid.SampledFrom(escapers)
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		return escape.Draw(t, "escape")(value)
	case 1:
		return rapid.SampledFrom(escapers[:5]).Draw(t, "outer")(rapid.SampledFrom(escapers[:5]).Draw(t, "inner")(value))
	}
	alphabet := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.URLEncoding, base64.RawURLEncoding}).Draw(t, "alphabet")
	return escape.Draw(t, "escape")(alphabet.EncodeToString([]byte(around.Draw(t, "head") + value + around.Draw(t, "tail"))))
}

func TestNoEncodingSurvivesWhereverItFallsInText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := values.Draw(t, "value")
		echoed := echo(t, value)
		text := around.Draw(t, "before") + echoed + around.Draw(t, "after")
		got := secret.NewScrubber(secret.New("another-secret"), secret.New(value)).Text(text)
		if strings.Contains(got, echoed) || !strings.Contains(got, secret.Mask) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestNoEncodingSurvivesInJSONAndTheJSONStaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := values.Draw(t, "value")
		echoed := echo(t, value)
		text := quote(around.Draw(t, "before") + echoed + around.Draw(t, "after"))
		shape := rapid.SampledFrom([]string{`%s`, `[1e400,%s]`, `{%[1]s:{"n":1e400}, "b":[%[1]s]}`}).Draw(t, "shape")
		raw := fmt.Sprintf(shape, text)
		got := secret.NewScrubber(secret.New(value)).JSON([]byte(raw))
		if !jsontext.Value(got).IsValid() || bytes.Count(got, []byte("1e400")) != strings.Count(raw, "1e400") {
			t.Fatalf("%s became %s", raw, got)
		}
		for dec := jsontext.NewDecoder(bytes.NewReader(got)); dec.PeekKind() != 0; {
			if token, _ := dec.ReadToken(); strings.Contains(token.String(), echoed) {
				t.Fatalf("%s became %s", raw, got)
			}
		}
	})
}

func TestScrubbingMasksTheSecretAndNothingElse(t *testing.T) {
	for _, c := range []struct{ name, value, raw, want string }{
		{"clean", "sk_live_123", `{ "a": "\u0041%41", "n": 1.0 }`, `{ "a": "\u0041%41", "n": 1.0 }`},
		{"in a sentence", "sk_live_123", `{ "e": "bad key sk_live_123.", "n": 1.0 }`, `{ "e": "bad key [redacted].", "n": 1.0 }`},
		{"as a number", "12345678", `[123456789,7]`, `["[redacted]",7]`},
		{"in two names", "abcd/efgh", `{"abcd/efgh":1,"abcd%2Fefgh":2}`, `{"[redacted]":1,"[redacted]#2":2}`},
		{"across tokens", `{"key":"hunter22"}`, `[{"key":"hunter22"},1]`, `[{"[redacted]":"[redacted]"},1]`},
		{"after a backslash", "never-tell", `"\never-tell"`, `"[redacted]"`},
		{"not JSON", "sk_live_123", `{"a": sk_live_123`, `{"a": [redacted]`},
		{"too short to scrub", "true", `[true]`, `[true]`},
	} {
		if got := secret.NewScrubber(secret.New(c.value)).JSON([]byte(c.raw)); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWrappedBase64IsScrubbed(t *testing.T) {
	const value = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
	for offset := range 60 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", offset) + value))
		wrapped := bytes.Join(slices.Collect(slices.Chunk([]byte(encoded), 60)), []byte("\r\n"))
		if got := secret.NewScrubber(secret.New(value)).JSON([]byte(quote(string(wrapped)))); !bytes.Contains(got, []byte(secret.Mask)) {
			t.Errorf("at offset %d: %s", offset, got)
		}
	}
}

func TestOverlappingSecretsAreBothMasked(t *testing.T) {
	s := secret.NewScrubber(secret.New("aaaa-bbbb"), secret.New("bbbb-cccc"))
	if got := s.Text("<aaaa-bbbb-cccc>"); got != "<[redacted]>" {
		t.Errorf("got %q", got)
	}
}

func TestAReplyBuiltToBeSlowIsMaskedRatherThanSearchedForever(t *testing.T) {
	for _, unit := range []string{"a", `\`} {
		s := secret.NewScrubber(secret.New(strings.Repeat(unit, secret.MaxLength-1) + "b"))
		if got := s.Text(strings.Repeat(unit, 1<<16)); !strings.HasSuffix(got, secret.Mask) {
			t.Errorf("a run of %q was not masked", unit)
		}
	}
}

func FuzzScrubbingKeepsJSONValid(f *testing.F) {
	f.Add(`a"b\c/d e`, `{"k":"a\"b\\c\/d+e"}`)
	f.Add("12345678", `{"12345678":12345678e1}`)
	f.Fuzz(func(t *testing.T, value, raw string) {
		got := secret.NewScrubber(secret.New(value)).JSON([]byte(raw))
		if stdjson.Valid([]byte(raw)) && !stdjson.Valid(got) {
			t.Fatalf("%s became %s", raw, got)
		}
	})
}

func BenchmarkScrubCleanReply(b *testing.B) {
	raw := []byte(quote(strings.Repeat(`{"id":1042,"subject":"Printer is on fire","url":"https://a.example/t?q=a%20b"},`, 25)))
	key := secret.New("sk_live_4f9a8b7c6d5e4f3a2b1c0d9e")
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		secret.NewScrubber(key).JSON(raw)
	}
}
