package action

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

var byteOrderMark = []byte("\ufeff")

// Decode reads an action's input into target as every action does: a key that
// is unknown, repeated or in another letter case is refused. No input is an
// empty one. Its *api.Error names the place, and never quotes a value.
func Decode(data []byte, target any) error {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, byteOrderMark))
	if len(data) == 0 {
		return nil
	}
	if tooDeep(data) {
		return api.Errorf(api.CodeTooLarge, "The input nests deeper than the limit of %d levels.", api.MaxJSONDepth)
	}
	if err := json.Unmarshal(data, target, json.RejectUnknownMembers(true)); err != nil {
		return explain(err)
	}
	return nil
}

// tooDeep allows one level more than the limit, for the object around a step's
// arguments or body.
func tooDeep(data []byte) bool {
	const most = api.MaxJSONDepth + 1
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= most {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for dec.StackDepth() <= most {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func explain(err error) *api.Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return invalid("The input has a duplicate JSON key at byte %d. Give each key once.", syntax.ByteOffset)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return invalid("The input is not valid JSON: it ends too soon.")
		}
		return invalid("The input is not valid JSON at byte %d: %.80v.", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return invalid("The input must be a JSON object.")
	}
	field := strings.ReplaceAll(string(semantic.JSONPointer[1:]), "/", ".")
	if errors.Is(err, json.ErrUnknownName) {
		return unknownField(field, semantic.GoType)
	}
	return invalid("%.80q must be %s.", field, describe(semantic.GoType))
}

func unknownField(name string, in reflect.Type) *api.Error {
	var names []string
	for _, f := range fieldsOf(in) {
		names = append(names, f.name)
	}
	if names == nil {
		return invalid("%.80q is an unknown field. This action takes no input.", name)
	}
	return invalid("%.80q is an unknown field. The fields are: %s.", name, strings.Join(names, ", "))
}

func describe(t reflect.Type) string {
	switch {
	case t == timeType:
		return "a time such as 2027-01-31T09:00:00Z"
	case t == reflect.TypeFor[api.QueryValues]():
		return "a string, a number, a boolean or a list of those"
	case t == nil:
		return "of another type"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

func invalid(format string, args ...any) *api.Error {
	return api.Errorf(api.CodeInvalid, format, args...)
}
