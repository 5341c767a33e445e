// Package schema checks a call's arguments against the JSON Schema that an app
// published.
//
// The check is a courtesy that saves a person from approving a malformed call;
// the app stays the judge of its input. So whatever cannot be checked quickly
// and for certain is let through, and never refused.
package schema

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// The library compiles in time quadratic in the number of subschemas and
	// in their depth.
	maxSchemaBytes   = 512 << 10
	maxSchemaObjects = 4000
	maxDepth         = 128

	// Numbers are compared as exact fractions, so 1e999999 would be expanded
	// to a million digits.
	maxNumberBytes   = 64
	maxExponentBytes = len("e+308")
	floatDigits      = 15

	location = "liaison:///tool"
)

// Schema is a compiled schema. It is immutable and safe for concurrent use.
type Schema struct {
	root *jsonschema.Schema // nil if not enforced
}

// Compile never fails and never fetches: a schema that is malformed, oversize
// or refers to another document accepts everything.
func Compile(raw []byte) *Schema {
	if len(raw) > maxSchemaBytes {
		return &Schema{}
	}
	doc, ok := decode(raw, maxSchemaObjects)
	if !ok {
		return &Schema{}
	}
	c := jsonschema.NewCompiler()
	c.UseLoader(jsonschema.SchemeURLLoader{}) // The default one reads files.
	c.UseRegexpEngine(new(patterns).compile)
	if err := c.AddResource(location, doc); err != nil {
		return &Schema{}
	}
	root, err := c.Compile(location)
	if err != nil {
		return &Schema{}
	}
	return &Schema{root: root}
}

// Enforced reports whether the schema compiled.
func (s *Schema) Enforced() bool { return s.root != nil }

// Check says what is wrong with args, in words from which a model can repair
// the call. The message is short, and holds no value from args and no prose
// from the schema. Empty args count as an empty object.
func (s *Schema) Check(args []byte) error {
	if s.root == nil {
		return nil
	}
	if len(args) == 0 {
		args = []byte("{}")
	}
	value, ok := decode(args, len(args))
	if !ok || !affordable(s.root, value) {
		return nil
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.root.Validate(value)); ok {
		return errors.New(explain(invalid))
	}
	return nil
}

// decode parses raw, unless its shape alone would make the library slow.
func decode(raw []byte, maxObjects int) (any, bool) {
	dec, floats := jsontext.NewDecoder(bytes.NewBuffer(raw)), true
	for objects := 0; objects <= maxObjects && dec.StackDepth() <= maxDepth; {
		if dec.PeekKind() == '0' {
			number, err := dec.ReadValue()
			if err != nil || huge(number) {
				break
			}
			floats = floats && len(number) <= floatDigits && !bytes.ContainsAny(number, "eE")
			continue
		}
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return parse(raw, floats)
		}
		if err != nil {
			break
		}
		if kind := token.Kind(); kind == '{' || kind == 't' || kind == 'f' { // A boolean can be a schema.
			objects++
		}
	}
	return nil, false
}

// parse takes half the time and memory where float64 holds every number.
func parse(raw []byte, floats bool) (value any, ok bool) {
	if floats {
		err := json.Unmarshal(raw, &value)
		return value, err == nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	return value, err == nil
}

func huge(number []byte) bool {
	e := bytes.IndexAny(number, "eE")
	return len(number) > maxNumberBytes || e >= 0 && len(number)-e > maxExponentBytes
}
