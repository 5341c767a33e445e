package schema

import (
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The library cannot be interrupted, and forty lines of nested anyOf make it
// run for years. So the worst case is counted first, in steps of about one
// subschema applied to one value.
const (
	maxSteps = 300_000
	// bytesPerStep converts cheaper work, such as scanning text, to steps.
	bytesPerStep = 64
	// maxNesting ends a cycle of references that consumes no input.
	maxNesting = 512
	// maxInstructions bounds the memory of one schema's compiled patterns.
	maxInstructions = 200_000
)

func affordable(s *jsonschema.Schema, value any) bool {
	var m meter
	m.apply(s, value)
	return m.steps <= maxSteps
}

// A meter follows every branch that validation could take.
type meter struct{ steps, nesting int }

// apply takes any keyword's value, and ignores those that are not schemas.
func (m *meter) apply(keyword, value any) {
	s, _ := keyword.(*jsonschema.Schema)
	if s == nil || m.steps > maxSteps {
		return
	}
	// Where a dynamic reference leads is known only during validation.
	if m.nesting == maxNesting || s.DynamicRef != nil || s.RecursiveRef != nil {
		m.steps += maxSteps + 1
		return
	}
	m.nesting++
	defer func() { m.nesting-- }()

	m.steps += 1 + m.nesting/16 // Each error copies its path.
	if s.Enum != nil {
		m.steps += len(s.Enum.Values) * weight(value) / 8
	}
	if s.Const != nil || s.UniqueItems {
		m.steps += weight(value)
	}
	for _, group := range [][]*jsonschema.Schema{{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, sub := range group {
			m.apply(sub, value)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		m.object(s, value)
	case []any:
		m.array(s, value)
	case string:
		m.steps += len(value) / bytesPerStep
		m.match(s.Pattern, value)
	}
}

func (m *meter) object(s *jsonschema.Schema, object map[string]any) {
	m.steps += (len(object) + len(s.Required) + len(s.Dependencies) + len(s.DependentSchemas) + len(s.DependentRequired)) / 4
	for name, value := range object {
		if m.steps > maxSteps {
			return
		}
		if sub, ok := s.Properties[name]; ok {
			m.apply(sub, value)
		} else {
			m.apply(s.AdditionalProperties, value)
			m.apply(s.UnevaluatedProperties, value)
		}
		for p, sub := range s.PatternProperties {
			m.match(p, name)
			m.apply(sub, value)
		}
		if s.PropertyNames != nil {
			m.apply(s.PropertyNames, name)
		}
		m.apply(s.DependentSchemas[name], object)
		m.apply(s.Dependencies[name], object)
		names, _ := s.Dependencies[name].([]string)
		m.steps += len(names) + len(s.DependentRequired[name])
	}
}

func (m *meter) array(s *jsonschema.Schema, array []any) {
	tuple, ok := s.Items.([]*jsonschema.Schema)
	if !ok {
		tuple = s.PrefixItems
	}
	m.steps += 1 + len(array)/8
	for i, item := range array {
		if i < len(tuple) {
			m.apply(tuple[i], item)
		}
		for _, sub := range []any{s.Items, s.Items2020, s.AdditionalItems, s.UnevaluatedItems, s.Contains} {
			m.apply(sub, item)
		}
	}
}

func (m *meter) match(re jsonschema.Regexp, text string) {
	switch p, ok := re.(*pattern); {
	case ok && p.Regexp == nil:
		m.steps += maxSteps + 1
	case ok:
		m.steps += p.instructions * len(text) / bytesPerStep
	}
}

// weight is the cost of comparing value with another.
func weight(value any) int {
	n := 1
	switch value := value.(type) {
	case map[string]any:
		for _, v := range value {
			n += weight(v)
		}
	case []any:
		for _, v := range value {
			n += weight(v)
		}
	case string:
		n += len(value) / (16 * bytesPerStep)
	default:
		n = 8 // Numbers are parsed anew for each comparison.
	}
	return n
}

// A pattern has no Regexp if Go cannot run it, as with the lookaheads in many
// email patterns. Only the calls that would need it go unchecked.
type pattern struct {
	*regexp.Regexp
	instructions int
}

// patterns compiles the patterns of one schema.
type patterns struct{ instructions int }

func (ps *patterns) compile(expr string) (jsonschema.Regexp, error) {
	p := &pattern{}
	if parsed, err := syntax.Parse(expr, syntax.Perl); err == nil {
		p.instructions = instructions(parsed)
		if ps.instructions += p.instructions; ps.instructions <= maxInstructions {
			p.Regexp, _ = regexp.Compile(expr) // It parsed above.
		}
	}
	return p, nil
}

// instructions estimates the size of re's program without building it.
func instructions(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += instructions(sub)
	}
	return n * max(1, re.Min, re.Max)
}
