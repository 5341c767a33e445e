package restclient

import (
	"bytes"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
)

const formType = "application/x-www-form-urlencoded"

// mediaType is a Content-Type without its parameters.
func mediaType(contentType string) string {
	return strings.ToLower(strings.TrimSpace(beforeAny(contentType, ";,")))
}

// IsJSON reports whether a Content-Type is JSON or one of its dialects.
func IsJSON(contentType string) bool {
	media := mediaType(contentType)
	return strings.HasSuffix(media, "/json") || strings.HasSuffix(media, "+json") || strings.HasPrefix(media, "application/x-amz-json")
}

func hasBody(step api.Step) bool {
	kind := jsontext.Value(step.Body).Kind()
	return kind != 0 && kind != 'n'
}

// bodyType is the step's, or else what its Content-Type implies.
func bodyType(step api.Step, contentType string) api.BodyType {
	switch {
	case step.BodyType != "":
		return step.BodyType
	case contentType == "" || IsJSON(contentType):
		return api.BodyJSON
	case mediaType(contentType) == formType && jsontext.Value(step.Body).Kind() != '"':
		return api.BodyForm
	}
	return api.BodyText
}

// encodeBody returns the bytes to send, and gives header a Content-Type.
func encodeBody(e *secret.Expander, method string, step api.Step, header http.Header) ([]byte, error) {
	if !hasBody(step) {
		return nil, nil
	}
	if DefaultAccess(method) == api.ReadOnly {
		return nil, invalid("A %s request has no body. Put its parameters in query.", method)
	}
	contentType := header.Get("Content-Type")
	switch bodyType(step, contentType) {
	case api.BodyJSON:
		if contentType != "" && !IsJSON(contentType) {
			return nil, invalid("The body is JSON, but the Content-Type header says otherwise. Leave out one of body_type and that header.")
		}
		setDefault(header, "Content-Type", "application/json")
		return jsonBody(e, step.Body)
	case api.BodyForm:
		if contentType != "" && mediaType(contentType) != formType {
			return nil, invalid("The body is a form, but the Content-Type header says otherwise. Leave out one of body_type and that header.")
		}
		setDefault(header, "Content-Type", formType)
		return formBody(e, step.Body)
	case api.BodyText:
		setDefault(header, "Content-Type", "text/plain; charset=utf-8")
		return textBody(e, step.Body, contentType)
	}
	return nil, invalid("The body_type must be json, form or text.")
}

func jsonBody(e *secret.Expander, body []byte) ([]byte, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(body))
	if open, _ := dec.ReadToken(); open.Kind() == '{' {
		for dec.PeekKind() == '"' {
			// Laravel takes _method from a JSON body too. An error here recurs below.
			if name, _ := dec.ReadToken(); strings.EqualFold(name.String(), "_method") {
				_, err := fieldName(e, "_method", api.PlaceBody)
				return nil, err
			}
			if dec.SkipValue() != nil {
				break
			}
		}
	}
	if !jsontext.Value(body).IsValid() {
		return nil, invalid("The body is not valid JSON, or repeats a key.")
	}
	return e.JSON(body)
}

// textBody sends a string as it is. Credentials are encoded for the syntax that
// the Content-Type names.
func textBody(e *secret.Expander, body []byte, contentType string) ([]byte, error) {
	var text string
	if json.Unmarshal(body, &text) != nil {
		return nil, invalid("A text body must be a string. For an object, set body_type to json or form, with no other Content-Type.")
	}
	encode := func(value string) string { return value }
	switch media := mediaType(contentType); {
	case IsJSON(media):
		return jsonBody(e, []byte(text))
	case media == formType:
		encode = escapeValue
		for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '&' || r == ';' }) {
			if _, err := fieldName(e, decode(strings.ReplaceAll(beforeAny(pair, "="), "+", " ")), api.PlaceBody); err != nil {
				return nil, err
			}
		}
	case strings.HasPrefix(media, "multipart/"):
		if strings.Contains(strings.ToLower(decode(text)), "_method") {
			return nil, invalid("A multipart body cannot hold _method, which would override the request's method.")
		}
	case strings.HasSuffix(media, "xml"), strings.HasSuffix(media, "html"):
		encode = html.EscapeString
	case strings.HasSuffix(media, "json"), strings.HasSuffix(media, "jsonl"), strings.HasSuffix(media, "graphql"):
		encode = func(value string) string {
			quoted, _ := jsontext.AppendQuote(nil, value) // a variable is valid UTF-8
			return string(quoted[1 : len(quoted)-1])
		}
	}
	text, err := e.Encoded(text, api.PlaceBody, encode)
	return []byte(text), err
}

// formBody flattens an object as Stripe, Rails and PHP expect: a[b]=c, and
// a[0]=x for a list. A name that ends in [] is repeated instead of numbered.
func formBody(e *secret.Expander, body []byte) ([]byte, error) {
	f := form{e: e, dec: jsontext.NewDecoder(bytes.NewBuffer(body))}
	if f.dec.PeekKind() != '{' {
		return nil, invalid("A form body must be an object of fields.")
	}
	err := f.value("")
	return bytes.TrimSuffix(f.out, []byte("&")), err
}

type form struct {
	e   *secret.Expander
	dec *jsontext.Decoder
	out []byte
}

func (f *form) value(name string) error {
	token, err := f.dec.ReadToken()
	if err != nil {
		return invalid("The body is not valid JSON, or repeats a key.")
	}
	switch token.Kind() {
	case '{', '[':
		return f.members(name, token.Kind() == '[')
	case 'n':
		return f.field(name, "")
	}
	return f.field(name, token.String())
}

func (f *form) members(parent string, list bool) error {
	for i := 0; f.dec.PeekKind() != '}' && f.dec.PeekKind() != ']'; i++ {
		key := strconv.Itoa(i)
		if !list {
			token, err := f.dec.ReadToken()
			if err != nil {
				return invalid("The body is not valid JSON, or repeats a key.")
			}
			key = token.String()
		}
		switch {
		case list && strings.HasSuffix(parent, "[]"):
			key = parent
		case parent != "":
			key = parent + "[" + key + "]"
		}
		// Each field repeats its parents' names, so a small body can grow.
		if len(f.out)+len(key) > api.MaxRequestBytes {
			return errTooLarge
		}
		if err := f.value(key); err != nil {
			return err
		}
	}
	_, err := f.dec.ReadToken()
	return err
}

func (f *form) field(name, value string) error {
	name, err := fieldName(f.e, name, api.PlaceBody)
	if err != nil {
		return err
	}
	value, err = f.e.Text(value, api.PlaceBody)
	f.out = append(f.out, url.QueryEscape(name)+"="+url.QueryEscape(value)+"&"...)
	return err
}
