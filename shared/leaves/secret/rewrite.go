package secret

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// token is a string, number or literal of a JSON text.
type token struct {
	raw    jsontext.Value
	span        // where raw lies in the text
	isName bool // of an object's member
}

// text returns a string token unquoted.
func (t token) text() string {
	// The only error left is invalid UTF-8, which comes back as U+FFFD.
	text, _ := jsontext.AppendUnquote(nil, t.raw)
	return string(text)
}

// rewrite copies raw, replacing each token that edit changes with the string
// that it returns. All other bytes are kept, so numbers and order survive.
func rewrite(raw []byte, edit func(token) (text string, changed bool, err error), opts ...jsontext.Options) ([]byte, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(raw), opts...)
	var out []byte
	copied := 0
	for {
		t, err := nextToken(dec)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, invalid("The body is not valid JSON, or repeats a key.")
		}
		text, changed, err := edit(t)
		if err != nil {
			return nil, err
		}
		if changed {
			out, _ = jsontext.AppendQuote(append(out, raw[copied:t.start]...), text) // as in token.text
			copied = t.end
		}
	}
	if out == nil {
		return raw, nil
	}
	return append(out, raw[copied:]...), nil
}

func nextToken(dec *jsontext.Decoder) (token, error) {
	for {
		switch dec.PeekKind() {
		case '{', '}', '[', ']':
			if _, err := dec.ReadToken(); err != nil {
				return token{}, err
			}
		default:
			parent, count := dec.StackIndex(dec.StackDepth())
			raw, err := dec.ReadValue()
			end := int(dec.InputOffset())
			return token{raw, span{end - len(raw), end}, parent == '{' && count%2 == 0}, err
		}
	}
}
