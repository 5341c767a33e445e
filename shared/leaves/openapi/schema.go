package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
)

// maxSchemaBytes is roughly the most that one operation's schema may take: some
// 5,000 tokens. It also bounds the work that references can multiply.
const maxSchemaBytes = 20 << 10

// detail is how far a schema is described: to what depth, and with how many
// bytes of each description.
type detail struct{ depth, text int }

var detailLevels = []detail{{8, 600}, {4, 200}, {2, 120}, {1, 80}, {0, 0}}

// schema is the part of JSON Schema that helps to write a request. Calls are
// checked against it, and documents are often stricter than their servers, so
// it leaves out what most often refuses a good call: pattern, not, and the
// "exactly one" of oneOf.
type schema struct {
	Type        types    `json:"type,omitzero"`
	Description string   `json:"description,omitzero"`
	Format      string   `json:"format,omitzero"`
	Enum        []any    `json:"enum,omitzero"`
	Default     any      `json:"default,omitzero"`
	Minimum     *float64 `json:"minimum,omitzero"`
	Maximum     *float64 `json:"maximum,omitzero"`
	MaxLength   *uint64  `json:"maxLength,omitzero"`
	MaxItems    *uint64  `json:"maxItems,omitzero"`
	Items       *schema  `json:"items,omitzero"`

	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	// Additional is a *schema, or false.
	Additional any `json:"additionalProperties,omitzero"`

	AnyOf []*schema `json:"anyOf,omitzero"`
	AllOf []*schema `json:"allOf,omitzero"`
}

// types is written as a string if there is one, and as a list otherwise.
type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

func newObject() *schema { return &schema{Type: types{"object"}, Properties: map[string]*schema{}} }

func (s *schema) add(name string, property *schema, required bool) {
	s.Properties[name] = property
	if required {
		s.Required = append(s.Required, name)
	}
}

// schemaWriter writes one operation's schemas with their references inlined.
type schemaWriter struct {
	*reader
	route  string
	detail detail
	// budget is the bytes left. Once it is negative the result is of no use.
	budget int
	// open holds the schemas being written, to end one that contains itself.
	open []*openapi3.Schema
}

func (w *schemaWriter) text(description string) string {
	if w.detail.text == 0 {
		return ""
	}
	description = clip(description[:min(len(description), 2*w.detail.text)], w.detail.text)
	w.budget -= len(description)
	return strings.TrimSpace(description)
}

// resolve returns what ref stands for, or nil after naming the flaw.
func (w *schemaWriter) resolve(ref *openapi3.SchemaRef) *openapi3.Schema {
	for hops := 0; ref != nil && ref.Ref != ""; hops++ {
		var err error
		if ref, err = w.referred(ref.Ref); err == nil && hops == maxHops {
			err = errDangling
		}
		if err != nil {
			w.skip(w.route, "Part of its input is not described: "+err.Error()+".")
			return nil
		}
	}
	if ref == nil {
		return nil
	}
	return ref.Value
}

func (r *reader) referred(ref string) (*openapi3.SchemaRef, error) {
	if r.swagger {
		ref = openapi2conv.FromV3Ref(ref)
	}
	n, err := r.lookup(ref)
	if err != nil {
		return nil, err
	}
	if _, converted := r.decoded[n].(*openapi3.SchemaRef); converted || !r.swagger {
		return decode[openapi3.SchemaRef](r, n)
	}
	old, err := decode[openapi2.SchemaRef](r, n)
	if err != nil {
		return nil, err
	}
	converted := openapi2conv.ToV3SchemaRef(old)
	r.decoded[n] = converted
	return converted, nil
}

// schema never returns nil: what it cannot describe takes anything.
func (w *schemaWriter) schema(ref *openapi3.SchemaRef, depth int) *schema {
	const overhead = 24
	if w.budget -= overhead; w.budget < 0 {
		return &schema{}
	}
	from := w.resolve(ref)
	if from == nil {
		return &schema{}
	}
	s := w.constraints(from)
	if depth > w.detail.depth || slices.Contains(w.open, from) {
		return s
	}
	w.open = append(w.open, from)
	defer func() { w.open = w.open[:len(w.open)-1] }()

	if from.Items != nil && from.PrefixItems == nil {
		s.Items = w.schema(from.Items, depth)
	}
	w.properties(s, from, depth+1)
	for _, branch := range slices.Concat(from.AnyOf, from.OneOf) {
		s.AnyOf = append(s.AnyOf, w.schema(branch, depth))
	}
	for _, branch := range from.AllOf {
		part := w.schema(branch, depth)
		part.Additional = nil // it would forbid the other parts' properties
		s.AllOf = append(s.AllOf, part)
	}
	if from.Nullable && (s.AnyOf != nil || s.AllOf != nil) {
		s = &schema{AnyOf: []*schema{s, {Type: types{"null"}}}}
	}
	return s
}

// constraints returns what from says of a value itself, apart from its members.
func (w *schemaWriter) constraints(from *openapi3.Schema) *schema {
	s := &schema{
		Description: w.text(cmp.Or(from.Description, from.Title)), Format: clip(from.Format, maxNameBytes),
		Minimum: from.Min, Maximum: from.Max, MaxLength: from.MaxLength, MaxItems: from.MaxItems,
	}
	for _, name := range []string{"object", "array", "string", "integer", "number", "boolean", "null"} {
		if slices.Contains(from.Type.Slice(), name) || name == "null" && from.Nullable && s.Type != nil {
			s.Type = append(s.Type, name)
		}
	}
	enum := from.Enum
	if from.Const != nil {
		enum = []any{from.Const}
	}
	// A list of every currency or time zone would crowd out the rest.
	if len(enum) > 0 && len(enum) <= w.detail.text/4 && allOfType(enum, s.Type) {
		s.Enum = slices.Clip(enum)
		if slices.Contains(s.Type, "null") && !slices.Contains(enum, nil) {
			s.Enum = append(s.Enum, nil)
		}
		w.budget -= len(fmt.Sprint(enum))
	}
	if allOfType([]any{from.Default}, s.Type) && from.Default != nil {
		s.Default = from.Default
		w.budget -= len(fmt.Sprint(s.Default))
	}
	return s
}

func (w *schemaWriter) properties(s *schema, from *openapi3.Schema, depth int) {
	s.Properties = map[string]*schema{}
	readOnly := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(from.Properties)) {
		if w.budget -= len(name) + 1; w.budget < 0 {
			return
		}
		if property := w.resolve(from.Properties[name]); property != nil && property.ReadOnly {
			readOnly[name] = true
			continue
		}
		s.Properties[name] = w.schema(from.Properties[name], depth)
	}
	for _, name := range from.Required {
		if w.budget -= len(name) + 1; w.budget >= 0 && !readOnly[name] && !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}
	switch extra := from.AdditionalProperties; {
	case from.PatternProperties != nil || from.AllOf != nil || from.AnyOf != nil || from.OneOf != nil || len(readOnly) > 0:
		// Some allowed properties are not listed here.
	case extra.Schema != nil:
		s.Additional = w.schema(extra.Schema, depth)
	case extra.Has != nil && !*extra.Has:
		s.Additional = false
	}
}

// allOfType reports whether values are scalars that t allows. YAML turns the
// string enum [1, true] into one that no string could meet.
func allOfType(values []any, t types) bool {
	return !slices.ContainsFunc(values, func(value any) bool {
		var names []string
		switch v := value.(type) {
		case nil:
			return false
		case string:
			names = []string{"string"}
		case bool:
			names = []string{"boolean"}
		case float64:
			if math.Abs(v) >= 1<<53 {
				return true // its digits were lost in decoding
			}
			names = []string{"integer", "number"}
		default:
			return true
		}
		return t != nil && !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(t, name) })
	})
}
