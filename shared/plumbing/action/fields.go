package action

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

var timeType = reflect.TypeFor[time.Time]()

// field is what an input type says of one of its fields.
type field struct {
	name     string
	index    []int
	required bool
	// values is all that the field, or each of its elements, may be.
	values []string
}

var knownFields sync.Map // reflect.Type to []field

func fieldsOf(t reflect.Type) []field {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	if known, ok := knownFields.Load(t); ok {
		return known.([]field) //nolint:forcetypeassert // only this function stores
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		element := f.Type
		if element.Kind() == reflect.Slice {
			element = element.Elem()
		}
		described := field{name: name, index: f.Index, required: options == ""}
		if enum, ok := reflect.Zero(element).Interface().(interface{ Values() []string }); ok {
			described.values = enum.Values()
		}
		fields = append(fields, described)
	}
	knownFields.Store(t, fields)
	return fields
}

// validate refuses an input that lacks a required field, or that gives a field
// a value outside its Values.
func validate(in any) error { return validateValue(reflect.ValueOf(in), "", nil) }

func validateValue(v reflect.Value, path string, values []string) error {
	switch v.Kind() {
	case reflect.Pointer:
		return validateValue(v.Elem(), path, values)
	case reflect.String:
		if values != nil && !slices.Contains(values, v.String()) {
			return invalid("%q cannot be %.40q. It is one of: %s.", path, v.String(), strings.Join(values, ", "))
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return nil
		}
		for i := range v.Len() {
			if err := validateValue(v.Index(i), path+"."+strconv.Itoa(i), values); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return validateFields(v, path)
	default:
	}
	return nil
}

func validateFields(v reflect.Value, path string) error {
	if path != "" {
		path += "."
	}
	for _, f := range fieldsOf(v.Type()) {
		switch value := v.FieldByIndex(f.index); {
		case !value.IsZero():
			if err := validateValue(value, path+f.name, f.values); err != nil {
				return err
			}
		case f.required && f.values != nil:
			return invalid("%q is required. It is one of: %s.", path+f.name, strings.Join(f.values, ", "))
		case f.required:
			return invalid("%q is required.", path+f.name)
		}
	}
	return nil
}

// setField fills a field of an input from a path segment or a query value.
func setField(in any, name, text string) error {
	v := reflect.ValueOf(in).Elem()
	fields := fieldsOf(v.Type())
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
	if i < 0 {
		return unknownField(name, v.Type())
	}
	if text == "" {
		return nil
	}
	target := v.FieldByIndex(fields[i].index)
	parsed, ok := parse(target.Type(), text)
	switch {
	case !ok:
		return invalid("%q must be %s.", name, describe(target.Type()))
	case !target.IsZero() && !target.Equal(parsed):
		return invalid("%q is given twice, with different values.", name)
	}
	target.Set(parsed)
	return nil
}

func parse(t reflect.Type, text string) (reflect.Value, bool) {
	var v any
	var err error
	switch {
	case t == timeType:
		// An unescaped + in a zone's offset arrives as a space.
		v, err = time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	case t.Kind() == reflect.String:
		v = text
	case t.Kind() == reflect.Bool:
		v, err = strconv.ParseBool(text)
	case t.Kind() == reflect.Int:
		v, err = strconv.Atoi(text)
	default:
		return reflect.Value{}, false
	}
	return reflect.ValueOf(v).Convert(t), err == nil
}
