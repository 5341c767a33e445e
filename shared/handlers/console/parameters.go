package console

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// parameter is a top-level property of a tool's schema, as a field of a form.
type parameter struct {
	Name, Description string
	// Type is the schema's if it names just one. Only a string is typed as plain
	// text; everything else is typed as JSON.
	Type     string
	Required bool
	// Choices are the allowed values as JSON, if the schema lists them.
	Choices []string
}

// Field is the name of its form field.
func (p parameter) Field() string { return "argument-" + p.Name }

// parametersOf lists a schema's properties, the required ones first. It is only
// an aid to typing: the API checks the arguments. So a schema that it cannot
// read gives no fields, and the form then takes JSON.
func parametersOf(schema jsontext.Value) []parameter {
	var object struct {
		Properties jsontext.Value `json:"properties"`
		Required   []string       `json:"required"`
	}
	if json.Unmarshal(schema, &object) != nil {
		return nil
	}
	required := make(map[string]bool, len(object.Required))
	for _, name := range object.Required {
		required[name] = true
	}
	var first, rest []parameter
	for name, value := range members(object.Properties) {
		p := parameterOf(value)
		if p.Name, p.Required = name, required[name]; p.Required {
			first = append(first, p)
		} else {
			rest = append(rest, p)
		}
	}
	return slices.Concat(first, rest)
}

func parameterOf(schema jsontext.Value) parameter {
	var property struct {
		Type        any              `json:"type"`
		Description string           `json:"description"`
		Enum        []jsontext.Value `json:"enum"`
	}
	if json.Unmarshal(schema, &property) != nil {
		return parameter{}
	}
	p := parameter{Description: property.Description}
	p.Type, _ = property.Type.(string)
	for _, choice := range property.Enum {
		p.Choices = append(p.Choices, string(choice))
	}
	if p.Type == "boolean" && p.Choices == nil {
		p.Choices = []string{"true", "false"}
	}
	return p
}

// argumentsOf builds a call's arguments from its fields. An empty one is left out.
func argumentsOf(parameters []parameter, field func(name string) string) ([]byte, error) {
	arguments := map[string]jsontext.Value{}
	for _, p := range parameters {
		typed := field(p.Field())
		if strings.TrimSpace(typed) == "" {
			continue
		}
		var err error
		if p.Type == "string" && p.Choices == nil {
			arguments[p.Name], err = jsontext.AppendQuote(nil, strings.ToValidUTF8(typed, "\ufffd"))
		} else {
			arguments[p.Name], err = typedJSON(p.Name, typed)
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(arguments, json.Deterministic(true))
}

// typedJSON checks what was typed into a field that takes JSON.
func typedJSON(label, typed string) ([]byte, error) {
	value := jsontext.Value(strings.TrimSpace(strings.TrimPrefix(typed, "\ufeff")))
	if len(value) == 0 {
		return nil, nil
	}
	if !value.IsValid() {
		return nil, api.Errorf(api.CodeInvalid, "%s: that is not valid JSON. Put text in double quotes, and use each key once.", label)
	}
	return value, nil
}
