package openapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
)

const (
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// input is what an operation takes, in OpenAPI 3's terms.
type input struct {
	parameters []*openapi3.Parameter
	body       *openapi3.RequestBody
}

// inputSchema describes the fields of a step for one operation. A schema that
// would be too large for a model's context is described less deeply.
func (r *reader) inputSchema(route, method, path string, item, op *node) jsontext.Value {
	in := r.input(route, item, op)
	if restclient.DefaultAccess(method) == api.ReadOnly {
		in.body = nil
	}
	for _, level := range detailLevels {
		w := &schemaWriter{reader: r, route: route, detail: level, budget: maxSchemaBytes}
		s := w.step(path, in)
		if w.budget < 0 {
			continue
		}
		if raw, err := json.Marshal(s, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err == nil && restclient.Shallow(raw) {
			return raw
		}
	}
	r.skip(route, "Its parameters were left out: "+errOversize.Error()+".")
	return jsontext.Value(`{"type":"object"}`)
}

func (r *reader) input(route string, item, op *node) input {
	var in input
	form := openapi3.NewObjectSchema()
	consumes := r.consumes(op)
	for _, m := range slices.Concat(members(item.get("parameters")), members(op.get("parameters"))) {
		n, err := r.follow(&node{raw: m.value})
		if err == nil && r.swagger {
			err = r.addSwaggerParameter(&in, form, n, consumes)
		} else if err == nil {
			var p *openapi3.Parameter
			if p, err = decode[openapi3.Parameter](r, n); err == nil {
				in.parameters = append(in.parameters, p)
			}
		}
		if err != nil {
			r.skip(route, "A parameter was left out: "+err.Error()+".")
		}
	}
	in.parameters = slices.DeleteFunc(in.parameters, func(p *openapi3.Parameter) bool {
		p.In = strings.ToLower(strings.TrimSpace(p.In))
		lost := !slices.Contains([]string{"path", "query", "header", "cookie"}, p.In)
		if lost {
			r.skip(route, `A parameter was left out: its "in" is not path, query, header or cookie.`)
		}
		return lost
	})
	if len(form.Properties) > 0 {
		media := formType
		if slices.Contains(consumes, multipartType) && !slices.Contains(consumes, formType) {
			media = multipartType
		}
		in.body = openapi3.NewRequestBody().WithSchema(form, []string{media}).WithRequired(len(form.Required) > 0)
	}
	if n := op.child("requestBody"); n != nil {
		n, err := r.follow(n)
		if err == nil {
			in.body, err = decode[openapi3.RequestBody](r, n)
		}
		if err != nil {
			r.skip(route, "Its body is not described: "+err.Error()+".")
		}
	}
	return in
}

// consumes returns the media types of a Swagger operation's body.
func (r *reader) consumes(op *node) []string {
	for _, n := range []*node{op, r.root} {
		var types []string
		for _, m := range members(n.get("consumes")) {
			types = append(types, asText(m.value))
		}
		if types != nil {
			return types
		}
	}
	return []string{"application/json"}
}

// addSwaggerParameter converts a parameter, which in Swagger may be the body or
// one field of a form.
func (r *reader) addSwaggerParameter(in *input, form *openapi3.Schema, n *node, consumes []string) error {
	p, err := decode[openapi2.Parameter](r, n)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(p.Name, "[]") {
		p.CollectionFormat = cmp.Or(p.CollectionFormat, "csv") // Swagger's default
	}
	parameter, body, fields, err := openapi2conv.ToV3Parameter(&openapi3.Components{}, p, consumes)
	switch {
	case err != nil:
		return errMalformed
	case body != nil:
		in.body = body.Value
	case parameter != nil:
		in.parameters = append(in.parameters, parameter.Value)
	}
	for name, field := range fields {
		form.Properties[name] = field
		form.Required, field.Value.Required = append(form.Required, field.Value.Required...), nil
	}
	return nil
}

// step returns the schema of a step's own fields.
func (w *schemaWriter) step(path string, in input) *schema {
	step, query, headers := newObject(), newObject(), newObject()
	inPath := map[string]string{}
	for _, p := range in.parameters { // an operation's own come last, and replace its path's
		if slices.ContainsFunc(w.Supplied, func(name string) bool { return strings.EqualFold(name, p.Name) }) && p.In != "path" {
			continue
		}
		switch s := w.parameter(p); {
		case p.In == "path":
			inPath[p.Name] = s.Description
			if s.Enum != nil {
				inPath[p.Name] = sentences(s.Description, fmt.Sprintf("One of %v.", s.Enum))
			}
		case p.In == "query":
			query.Required = slices.DeleteFunc(query.Required, func(name string) bool { return name == p.Name })
			// An object's fields arrive under names of their own.
			query.add(p.Name, s, p.Required && !slices.Contains(s.Type, "object"))
		case p.In == "header" && !slices.Contains([]string{"accept", "content-type"}, strings.ToLower(p.Name)):
			if p.Required {
				s.Description = sentences("Required.", s.Description)
			}
			headers.add(p.Name, &schema{Type: types{"string"}, Description: s.Description, Enum: s.Enum}, false)
		}
	}
	about := []string{path}
	for _, name := range slices.Sorted(maps.Keys(inPath)) {
		if inPath[name] != "" && strings.Contains(path, "{"+name+"}") {
			about = append(about, "{"+name+"}: "+inPath[name])
		}
	}
	step.add("path", &schema{Type: types{"string"}, Description: strings.Join(about, "\n")}, false)
	w.body(step, headers, in.body)
	if len(query.Properties) > 0 {
		step.add("query", query, len(query.Required) > 0)
	}
	if len(headers.Properties) > 0 {
		step.add("headers", headers, false)
	}
	return step
}

// parameter returns a parameter's schema with its type at the top, where
// restclient.Arguments looks to learn whether "5" is a number.
func (w *schemaWriter) parameter(p *openapi3.Parameter) *schema {
	w.budget -= len(p.Name)
	s := flatten(w.schema(p.Schema, 0))
	if s.Items != nil {
		s.Items = flatten(s.Items)
	}
	s.Description = cmp.Or(w.text(p.Description), s.Description)
	switch {
	case p.In != "query":
	case slices.Contains(s.Type, "object") && p.Style == openapi3.SerializationDeepObject:
		s = &schema{Type: types{"object", "string", "integer"}, Properties: s.Properties,
			Description: sentences(s.Description, "Give each field as a query key of its own: "+p.Name+"[field].")}
	case slices.Contains(s.Type, "object"):
		s = &schema{Type: types{"object", "string"}, Properties: s.Properties,
			Description: sentences(s.Description, "Give each field as a query key of its own.")}
	case slices.Contains(s.Type, "array") && p.Style == openapi3.SerializationDeepObject:
		s.Description = sentences(s.Description, "Give it under the query key "+p.Name+"[].")
	case slices.Contains(s.Type, "array") && separator(p) != "":
		hint := "One string, with " + separator(p) + " between its values."
		if s.Items != nil && s.Items.Enum != nil {
			hint += fmt.Sprintf(" Each is one of %v.", s.Items.Enum)
		}
		s = &schema{Type: types{"string"}, Description: sentences(s.Description, hint)}
	}
	return s
}

// separator names what joins a list's values, or is empty if its key is repeated.
func separator(p *openapi3.Parameter) string {
	switch {
	case p.Explode != nil && *p.Explode:
		return ""
	case p.Style == openapi3.SerializationSpaceDelimited:
		return "spaces"
	case p.Style == openapi3.SerializationPipeDelimited:
		return "|"
	case p.Explode != nil:
		return "commas"
	}
	return ""
}

// flatten replaces a choice of schemas by its one branch that is not null, or
// by a schema that takes anything.
func flatten(s *schema) *schema {
	branches := slices.DeleteFunc(slices.Concat(s.AnyOf, s.AllOf), func(b *schema) bool { return slices.Equal(b.Type, types{"null"}) })
	if s.Type == nil && len(branches) == 1 {
		branch := flatten(branches[0])
		branch.Description = cmp.Or(s.Description, branch.Description)
		return branch
	}
	s.AnyOf, s.AllOf = nil, nil
	if s.Type == nil && !allOfType(s.Enum, types{"string"}) {
		s.Enum = nil
	}
	return s
}

// body describes the body in the best media type that a step can send.
func (w *schemaWriter) body(step, headers *schema, body *openapi3.RequestBody) {
	if body == nil || len(body.Content) == 0 {
		return
	}
	rank := func(media string) int {
		return slices.Index([]bool{media == "application/json", restclient.IsJSON(media), strings.HasPrefix(media, formType), media == "*/*", true}, true)
	}
	media := slices.MinFunc(slices.Collect(maps.Keys(body.Content)), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
	s := &schema{}
	if content := body.Content[media]; content != nil {
		s = w.schema(content.Schema, 0)
	}
	s.Description = cmp.Or(w.text(body.Description), s.Description)
	only := func(value string) *schema { return &schema{Type: types{"string"}, Enum: []any{value}} }
	switch rank(media) {
	case 1:
		if !strings.Contains(media, "*") {
			headers.add("Content-Type", only(media), false)
		}
	case 2:
		step.add("body_type", only(string(api.BodyForm)), false)
		s.Description = sentences(s.Description, "Set body_type to form.")
	case 4:
		headers.add("Content-Type", &schema{Type: types{"string"}, Description: clip(media, maxSummaryBytes)}, false)
		s = &schema{Description: sentences(s.Description, "The whole body as one string, with body_type text.")}
	}
	step.add("body", s, body.Required && len(s.Required) > 0)
}

func sentences(a, b string) string { return strings.TrimSpace(a + " " + b) }
