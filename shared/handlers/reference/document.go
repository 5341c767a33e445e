package reference

import (
	"bytes"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/liaison/liaison/shared/api"
)

const description = "Liaison lets an assistant use MCP servers and REST APIs. Reads run at once; writes wait for a person. " +
	"An input with an unknown or repeated key is refused; a reply may gain fields. " +
	`Each operation is also the Lambda function PREFIX-operationId, which takes {"workspace", "user", "input"}. ` +
	"x-invoke-only lists the host's actions, which have no route."

// The parts of OpenAPI 3.1 that the document uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Servers    []map[string]string             `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		InvokeOnly map[string]invocation           `json:"x-invoke-only"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         schemas                      `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Description string                `json:"description"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitzero"`
		RequestBody *body                 `json:"requestBody,omitzero"`
		Responses   map[string]*body      `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitzero"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	body struct {
		Description string           `json:"description,omitzero"`
		Required    bool             `json:"required,omitzero"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
	invocation struct {
		Summary string             `json:"summary"`
		Input   *jsonschema.Schema `json:"input"`
		Reply   *jsonschema.Schema `json:"reply"`
	}
)

// Document returns the OpenAPI document of the Liaison at baseURL, as JSON.
func Document(baseURL string) ([]byte, error) {
	named := schemas{}
	doc := document{
		OpenAPI:    "3.1.0",
		Info:       map[string]string{"title": "Liaison", "version": "1", "description": description},
		Servers:    []map[string]string{{"url": baseURL}},
		Paths:      map[string]map[string]operation{},
		InvokeOnly: map[string]invocation{},
		Components: components{named, map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}}},
	}
	for _, a := range api.Actions() {
		switch {
		case a.Raw || a.Caller == api.System:
		case a.Path == "":
			doc.InvokeOnly[a.Name] = invocation{a.Summary, named.add(a.In), named.add(a.Out)}
		default:
			if doc.Paths[a.Path] == nil {
				doc.Paths[a.Path] = map[string]operation{}
			}
			doc.Paths[a.Path][strings.ToLower(a.Method)] = describe(a, named)
		}
	}
	text, err := json.Marshal(doc, json.Deterministic(true), jsontext.WithIndent(" "))
	// The reflector has no setting for where named schemas live.
	return bytes.ReplaceAll(text, []byte(`"#/$defs/`), []byte(`"#/components/schemas/`)), err
}

func describe(a *api.Action, named schemas) operation {
	op := operation{ID: a.Name, Summary: a.Summary, Security: []map[string][]string{{"token": {}}}}
	switch a.Caller {
	case api.Anyone:
		op.Description, op.Security = "Needs no token.", nil
	case api.Assistant:
		op.Description = "Takes an assistant token or a manage token."
	default:
		op.Description = "Needs a manage token."
	}
	op.Parameters, op.RequestBody = spread(a, named)

	failure, meaning := reflect.TypeFor[api.ErrorReply](), "An error."
	if a.Out == reflect.TypeFor[api.CallReply]() {
		failure, meaning = a.Out, "An error, with a status that says whether the call may have run."
	}
	op.Responses = map[string]*body{
		"200": jsonBody("The reply.", named.add(a.Out)),
		"default": jsonBody(meaning, &jsonschema.Schema{AllOf: []*jsonschema.Schema{
			named.add(failure), {Required: []string{"error"}},
		}}),
	}
	return op
}

// spread divides an action's input among its path, its query and its body.
func spread(a *api.Action, named schemas) (parameters []parameter, request *body) {
	input := named.fields(a.In)
	for segment := range strings.SplitSeq(a.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			parameters = append(parameters, parameter{name, "path", true, take(input, name)})
		}
	}
	switch {
	case a.Method == http.MethodGet || a.Method == http.MethodDelete:
		for name, schema := range input.Properties.FromOldest() {
			parameters = append(parameters, parameter{name, "query", slices.Contains(input.Required, name), schema})
		}
	case input.Properties.Len() > 0:
		request = jsonBody("", input)
		request.Required = len(input.Required) > 0
	}
	return parameters, request
}

func jsonBody(description string, schema *jsonschema.Schema) *body {
	return &body{Description: description, Content: map[string]media{"application/json": {schema}}}
}
