package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// A message is Liaison's own words and marks no turn, so an app must not be
// able to speak through it: only a few short, bare words pass.
const (
	maxProblems = 5
	maxListed   = 12
	maxWord     = 48
	maxPath     = 8
	maxMessage  = 1000
)

func explain(e *jsonschema.ValidationError) string {
	text := join(problems(e), "; ", maxProblems)
	if len(text) > maxMessage {
		text = text[:maxMessage] + "..." // All of it is ASCII.
	}
	return "The arguments do not fit the tool's schema: " + text + "."
}

// problems flattens the library's tree of errors, in a stable order.
func problems(e *jsonschema.ValidationError) []string {
	var found []string
	switch e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, problems(cause)...)
		}
		slices.Sort(found)
		return slices.Compact(found)
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range e.Causes[:min(len(e.Causes), maxProblems+1)] {
			found = append(found, join(problems(cause), " and ", 2))
		}
		if len(found) > 0 {
			return []string{"either " + join(slices.Compact(found), ", or ", maxProblems)}
		}
	}
	return []string{path(e.InstanceLocation) + " " + rule(e.ErrorKind)}
}

func rule(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Required:
		return "must have " + words(k.Missing)
	case *kind.Dependency:
		return fmt.Sprintf("must have %s along with %s", words(k.Missing), word(k.Prop))
	case *kind.DependentRequired:
		return fmt.Sprintf("must have %s along with %s", words(k.Missing), word(k.Prop))
	case *kind.AdditionalProperties:
		return "must not have " + words(slices.Sorted(slices.Values(k.Properties)))
	case *kind.PropertyNames:
		return "must not have " + word(k.Property)
	case *kind.Enum:
		return "must be one of " + words(k.Want)
	case *kind.Const:
		return "must be " + word(k.Want)
	case *kind.Format:
		return "must have the format " + word(k.Want)
	case *kind.Pattern:
		return "must match the pattern in the schema"
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item, as %d and %d do", k.Duplicates[0], k.Duplicates[1])
	case *kind.OneOf:
		return "must fit only one of the schema's alternatives"
	}
	return bound(k)
}

func bound(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	case *kind.MinProperties:
		return fmt.Sprintf("must have at least %d properties", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d properties", k.Want)
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	}
	if keywords := k.KeywordPath(); len(keywords) > 0 {
		return "breaks the schema's " + word(keywords[0]) + " rule"
	}
	return "has a form that the schema rules out"
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

func path(location []string) string {
	parts := []string{"arguments"}
	if len(location) > maxPath {
		parts, location = append(parts, "*"), location[len(location)-maxPath:]
	}
	for _, name := range location {
		if !bare(name) {
			name = "*"
		}
		parts = append(parts, name)
	}
	return strings.Join(parts, ".")
}

func words[T any](values []T) string {
	shown := make([]string, len(values))
	for i := range min(len(values), maxListed) {
		shown[i] = word(values[i])
	}
	return join(shown, ", ", maxListed)
}

func word(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool, json.Number:
		return fmt.Sprint(value)
	case string:
		if bare(value) {
			return `"` + value + `"`
		}
	}
	return "(see the schema)"
}

func bare(s string) bool {
	return len(s) <= maxWord && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-.$@+", r)
	})
}

func join(parts []string, separator string, most int) string {
	if len(parts) <= most {
		return strings.Join(parts, separator)
	}
	return strings.Join(parts[:most], separator) + " (and more)"
}
