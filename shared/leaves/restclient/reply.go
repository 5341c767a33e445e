package restclient

import (
	"bytes"
	"encoding/base64"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// Result returns a reply as outside.result, scrubbed: {status, headers, body}.
// The body is JSON as the app sent it, or else a string, or else base64 beside
// "encoding":"base64". It is null if the reply had none.
func Result(status int, header http.Header, body []byte, scrub *secret.Scrubber) jsontext.Value {
	shown := map[string]string{}
	for name, values := range header {
		if isShown(name) {
			shown[scrub.Text(name)] = strings.ToValidUTF8(scrub.Text(strings.Join(values, ", ")), "\ufffd")
		}
	}
	headers, _ := json.Marshal(shown, json.Deterministic(true)) // valid strings always marshal

	out := make([]byte, 0, len(headers)+len(body)+64)
	out = strconv.AppendInt(append(out, `{"status":`...), int64(status), 10)
	out = append(append(append(out, `,"headers":`...), headers...), `,"body":`...)
	contentType := header.Get("Content-Type")
	switch text, isText := asText(body, contentType); {
	case len(body) == 0:
		out = append(out, "null"...)
	case !isText:
		out = base64.StdEncoding.AppendEncode(append(out, '"'), scrub.Bytes(body))
		out = append(out, `","encoding":"base64"`...)
	case passesAsJSON(text, contentType):
		out = append(out, bytes.TrimSpace(scrub.JSON(text))...)
	default:
		out, _ = jsontext.AppendQuote(out, scrub.Bytes(text)) // asText checked it
	}
	return append(out, '}')
}

var (
	shownHeaders = []string{"content-type", "content-range", "content-disposition", "link", "location", "retry-after", "etag", "last-modified", "allow", "deprecation", "sunset"}
	// Every API has its own names for paging and rate limits.
	shownWords  = []string{"page", "pagination", "next", "prev", "cursor", "continuation", "offset", "total", "count", "more", "limit", "request-id"}
	hiddenWords = []string{"cookie", "auth", "session", "account"}
)

func isShown(name string) bool {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	return slices.Contains(shownHeaders, name) || slices.ContainsFunc(shownWords, has) && !slices.ContainsFunc(hiddenWords, has)
}

// asText returns body in UTF-8, going by its byte order mark and its charset.
func asText(body []byte, contentType string) ([]byte, bool) {
	charset := encoding.Nop
	if _, params, _ := mime.ParseMediaType(contentType); params["charset"] != "" {
		if named, err := htmlindex.Get(params["charset"]); err == nil && named != unicode.UTF8 {
			charset = named
		}
	}
	if charset != encoding.Nop || len(body) > 0 && body[0] >= utf8.RuneSelf {
		body, _, _ = transform.Bytes(unicode.BOMOverride(charset.NewDecoder()), body) // decoders replace rather than fail
	}
	return body, bytes.IndexByte(body, 0) < 0 && utf8.Valid(body)
}

// passesAsJSON reports whether text is JSON that the rest of Liaison can carry.
// What repeats a key or nests too deeply goes as text, so nothing is lost.
func passesAsJSON(text []byte, contentType string) bool {
	kind := jsontext.Value(text).Kind()
	return (kind == '{' || kind == '[' || IsJSON(contentType)) && Shallow(text)
}

// Shallow reports whether text is valid JSON within the limit on depth.
func Shallow(text []byte, opts ...jsontext.Options) bool {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= api.MaxJSONDepth {
		return jsontext.Value(text).IsValid(opts...)
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), opts...)
	for {
		if _, err := dec.ReadToken(); err != nil || dec.StackDepth() > api.MaxJSONDepth {
			return false
		}
		if dec.StackDepth() == 0 {
			return len(bytes.TrimSpace(text[dec.InputOffset():])) == 0
		}
	}
}
