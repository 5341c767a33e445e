// Package secret keeps credentials out of sight. It holds them in a type that
// cannot be printed, puts them into requests where a step writes ${NAME}, and
// takes them out of whatever an app sends back.
package secret

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Value is a secret. It prints and logs as Mask and refuses to be marshalled.
// The zero Value is the empty secret.
type Value struct {
	// A pointer, because fmt prints a Value held in an unexported field
	// without calling its methods, and then shows only an address.
	text *string
}

// New wraps text.
func New(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{&text}
}

// Reveal returns the secret itself. Call it at the last moment.
func (v Value) Reveal() string {
	if v.text == nil {
		return ""
	}
	return *v.text
}

// IsZero reports whether the secret is empty.
func (v Value) IsZero() bool { return v.text == nil }

// String returns Mask.
func (Value) String() string { return Mask }

// Format prints Mask for every verb.
func (Value) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Mask) }

// LogValue logs Mask.
func (Value) LogValue() slog.Value { return slog.StringValue(Mask) }

// MarshalText always fails. Writing Mask instead would let a mistake store the
// mask in place of the credential, and nobody would notice until a call failed.
func (Value) MarshalText() ([]byte, error) {
	return nil, errors.New("secret: a Value is marshalled only by MarshalForSealing")
}

// UnmarshalText reads a secret, so unsealed JSON decodes in the ordinary way.
func (v *Value) UnmarshalText(text []byte) error {
	*v = New(string(text))
	return nil
}

// MarshalForSealing returns in as JSON with every Value in it revealed. The
// result is for the vault and nothing else.
func MarshalForSealing(in any) ([]byte, error) {
	reveal := json.MarshalToFunc(func(enc *jsontext.Encoder, v Value) error {
		return enc.WriteToken(jsontext.String(v.Reveal()))
	})
	return json.Marshal(in, json.WithMarshalers(reveal), json.Deterministic(true))
}
