package reference

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/liaison/liaison/shared/api"
)

// schemas are the named schemas of a document, by their Go types' names.
type schemas jsonschema.Definitions

// add describes a wire type and all that it uses, and returns a reference to it.
// Objects stay open, so that a generated client can read a newer Liaison.
func (s schemas) add(t reflect.Type) *jsonschema.Schema {
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Mapper: special}
	root := reflector.ReflectFromType(t)
	maps.Copy(s, root.Definitions)
	return &jsonschema.Schema{Ref: root.Ref}
}

// fields returns the schema of a struct type itself, for the caller to take apart.
func (s schemas) fields(t reflect.Type) *jsonschema.Schema {
	own := schemas{}
	own.add(t)
	top := own[t.Name()]
	delete(own, t.Name())
	maps.Copy(s, own)
	return top
}

// take removes a property from an object's schema.
func take(object *jsonschema.Schema, name string) *jsonschema.Schema {
	property, _ := object.Properties.Delete(name)
	object.Required = slices.DeleteFunc(object.Required, func(other string) bool { return other == name })
	return property
}

// special describes the types whose JSON is not what their kind suggests.
func special(t reflect.Type) *jsonschema.Schema {
	if enum, ok := reflect.Zero(t).Interface().(interface{ Values() []string }); ok {
		schema := &jsonschema.Schema{Type: "string"}
		for _, value := range enum.Values() {
			schema.Enum = append(schema.Enum, value)
		}
		return schema
	}
	switch t {
	case reflect.TypeFor[api.Secret]():
		return &jsonschema.Schema{Type: "string", Format: "password"}
	case reflect.TypeFor[api.QueryValues]():
		one := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}}
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{one, {Type: "array", Items: one}}}
	case reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Description: "Any JSON value, passed on as it is."}
	}
	return nil
}
