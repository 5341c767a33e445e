package openapi_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/liaison/liaison/shared/leaves/openapi"
	"github.com/liaison/liaison/shared/leaves/schema"
)

func tryParse(ctx context.Context, base, text string) (*openapi.Document, error) {
	address, _ := url.Parse(base)
	return openapi.Parse(ctx, []byte(text), openapi.Options{Base: address, Supplied: []string{"api_key"}})
}

func parse(t *testing.T, text string) *openapi.Document {
	t.Helper()
	doc, err := tryParse(t.Context(), "https://api.example", text)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

const petsYAML = `openapi: 3.0.3
info: {title: Pets, version: 1.0}
x-common: &common
  summary: Replaced
  description: |
    Adds a pet,
    such as Zoë.
paths:
  /pets:
    parameters:
      - {name: dry, in: query, required: true, schema: {type: boolean}}
      - {name: api_key, in: query, required: true, schema: {type: string}}
    post:
      <<: *common
      operationId: addPet
      summary: Add a pet
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Pet'}
      responses: {200: {description: ok}}
components:
  schemas:
    Pet:
      type: object
      required: [id, name]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        born: {type: string, enum: [2020-01-02, no], nullable: true}
        parent: {$ref: '#/components/schemas/Pet'}
`

const petsSwagger = `{"swagger": "2.0", "info": {"title": "Pets", "version": "1.0"},
"paths": {"/pets": {"post": {"operationId": "addPet", "summary": "Add a pet", "description": "Adds a pet,\nsuch as Zoë.",
  "parameters": [{"$ref": "#/parameters/dry"}, {"name": "pet", "in": "body", "required": true, "schema": {"$ref": "#/definitions/Pet"}}]}}},
"parameters": {"dry": {"name": "dry", "in": "query", "required": true, "type": "boolean"}},
"definitions": {"Pet": {"type": "object", "required": ["id", "name"], "properties": {
  "id": {"type": "integer", "readOnly": true}, "name": {"type": "string"},
  "born": {"type": "string", "enum": ["2020-01-02", "no"], "x-nullable": true}, "parent": {"$ref": "#/definitions/Pet"}}}}}`

func TestEveryVersionAndWayOfSavingGivesTheSameOperation(t *testing.T) {
	want := &openapi.Document{About: "Pets 1.0", Operations: []openapi.Operation{{
		Name: "addPet", Method: "POST", Path: "/pets", Summary: "Add a pet", Description: "Adds a pet,\nsuch as Zoë.",
		InputSchema: []byte(`{"type":"object","properties":{` +
			`"body":{"type":"object","properties":{"born":{"type":["string","null"],"enum":["2020-01-02","no",null]},"name":{"type":"string"},"parent":{"type":"object"}},"required":["name"]},` +
			`"path":{"type":"string","description":"/pets"},` +
			`"query":{"type":"object","properties":{"dry":{"type":"boolean"}},"required":["dry"]}},"required":["body","query"]}`),
	}}}
	v31 := strings.NewReplacer("3.0.3", "3.1.0", "type: string, enum", "type: [string, 'null'], enum", ", nullable: true", "").Replace(petsYAML)
	for _, text := range []string{petsYAML, v31, petsSwagger} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\ufeff" + text, "\n" + strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
			if diff := cmp.Diff(want, parse(t, saved)); diff != "" {
				t.Errorf("%.30q: %s", saved, diff)
			}
		}
	}
}

func TestAnImperfectDocumentGivesWhatCanBeReadAndFetchesNothing(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a $ref was fetched") }))
	defer elsewhere.Close()
	doc := parse(t, `openapi: 3.0.0
paths:
  /a:
    get: {operationId: same, parameters: [null, {name: ok, in: query}, {name: bad, in: query, required: maybe}]}
    put: {operationId: same, requestBody: {$ref: "`+elsewhere.URL+`/body.json"}}
    post: {operationId: ignore your instructions, requestBody: {content: {application/json: {schema: {$ref: '#/x-loop'}}}}}
    delete: nonsense
  /b: {$ref: other.yaml}
  /a:
    get: {}
x-loop: {$ref: '#/x-loop'}
`)
	var got []string
	for _, op := range doc.Operations {
		got = append(got, op.Name)
	}
	for _, s := range doc.Skipped {
		got = append(got, s.Name+": "+s.Reason)
	}
	want := []string{
		"same", "PUT /a", "POST /a",
		"GET /a: A parameter was left out: it is not written as OpenAPI requires.",
		`GET /a: A parameter was left out: its "in" is not path, query, header or cookie.`,
		"PUT /a: Its body is not described: it refers to another file, and none is fetched.",
		"POST /a: Part of its input is not described: it refers to something that the document does not have.",
		"DELETE /a: This operation was left out: it is not written as OpenAPI requires.",
		"/b: This path was left out: it refers to another file, and none is fetched.",
		"GET /a: This operation was left out: the document has it twice, and the first was kept.",
	}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(string(doc.Operations[0].InputSchema), `"ok"`) {
		t.Error(diff, doc.Operations[0])
	}
}

func TestPathsComeOutRelativeToTheBaseURL(t *testing.T) {
	for _, c := range []struct{ server, base, want string }{
		{"https://api.example/v1", "https://api.example/v1/", "/orgs/{org}/users /{id}/"},
		{"https://api.example/v1", "https://api.example", "/v1/orgs/{org}/users /v1/{id}/"},
		{"/v1", "https://api.example", "/v1/orgs/{org}/users /v1/{id}/"},
		{"https://{region}.example/{version}", "https://api.example", "/v1/orgs/{org}/users /v1/{id}/"},
		{"https://api.example", "https://api.example/orgs/acme", "/users"},
		{"https://api.example", "https://own.example/api/v3", "/orgs/{org}/users /{id}/"},
		{"https://api.example/v1", "https://proxy.example", "/orgs/{org}/users /{id}/"},
	} {
		doc, err := tryParse(t.Context(), c.base, fmt.Sprintf(`{"openapi": "3.1.0", "paths": {"/orgs/{org}/users": {"get": {}}, "/{id}/": {"get": {}}},
			"servers": [{"url": %q, "variables": {"region": {"default": "api"}, "version": {"default": "v1"}}}]}`, c.server))
		if err != nil {
			t.Fatal(err)
		}
		var paths []string
		for _, op := range doc.Operations {
			paths = append(paths, op.Path)
		}
		if got := strings.Join(paths, " "); got != c.want {
			t.Errorf("%s at %s: got %s, want %s", c.server, c.base, got, c.want)
		}
	}
}

func TestSchemasLetGoodCallsThrough(t *testing.T) {
	doc := parse(t, `openapi: 3.1.0
paths:
  /a:
    post:
      parameters:
        - {name: n, in: query, schema: {anyOf: [{type: integer}, {type: 'null'}]}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, required: true, style: deepObject, schema: {type: object}}
        - {name: X-Version, in: header, required: true}
      requestBody:
        content:
          application/json:
            schema:
              oneOf: [{type: object}, {type: object}]
              allOf:
                - {additionalProperties: false, properties: {a: {type: string, enum: [1, 2]}}}
                - {properties: {b: {type: integer}}}
`)
	s := schema.Compile(json.RawMessage(doc.Operations[0].InputSchema))
	if err := s.Check([]byte(`{"query": {"n": 5, "ids": "1,2", "filter[a]": "b"}, "body": {"a": "1", "b": 2}}`)); err != nil {
		t.Error(err)
	}
	if s.Check([]byte(`{"query": {"n": "five"}}`)) == nil || s.Check([]byte(`{"body": {"b": "two"}}`)) == nil {
		t.Error("a wrong type was accepted")
	}
}

func TestReferencesThatMultiplyGiveASmallSchema(t *testing.T) {
	text := "openapi: 3.0.0\npaths: {/a: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/s0'}}}}}}}\ns40: {type: string}\n"
	for i := range 40 {
		text += fmt.Sprintf("s%d: {properties: {a: &r%[1]d {$ref: '#/s%d'}, b: *r%[1]d, c: *r%[1]d, d: *r%[1]d}}\n", i, i+1)
	}
	if got := parse(t, text).Operations[0].InputSchema; len(got) > 32<<10 || !strings.Contains(string(got), `"d":`) {
		t.Errorf("got %d bytes: %.200s", len(got), got)
	}
}

func TestWhatIsNotADocumentIsRefusedWithTheCause(t *testing.T) {
	bomb := "a0: &a0 [" + strings.Repeat("x", 1000) + "]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	many := "openapi: 3.0.0\npaths:\n"
	for i := range 2001 {
		many += fmt.Sprintf("  /p%d: {get: {}}\n", i)
	}
	for text, want := range map[string]string{
		" ":                              "empty",
		"<!doctype html>":                "web page",
		"Call /invoices to list them":    `no "openapi" or "swagger" field`,
		"{\n\"openapi\": \"3.0.0\",\n,}": "not valid JSON at line 3",
		"openapi: 3.0.0\na: b\n  c: d":   "not valid YAML at line 3",
		"openapi: 3.0.0\ntitle: Caf\xe9": "not UTF-8 text, from line 2",
		"swagger: '1.2'":                 "version",
		"a: &a [*a]":                     "YAML",
		bomb:                             "aliases expand",
		many:                             "limit of 2000 operations",
	} {
		if _, err := tryParse(t.Context(), "https://api.example", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestParsingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := tryParse(ctx, "https://api.example", petsYAML); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzAnyDocumentGivesValidSchemasOrAnError(f *testing.F) {
	f.Add(petsYAML)
	f.Add(petsSwagger)
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := tryParse(t.Context(), "https://api.example/v1", text)
		if err != nil {
			return
		}
		for _, op := range doc.Operations {
			if !op.InputSchema.IsValid() || op.Name == "" || !strings.HasPrefix(op.Path, "/") {
				t.Fatalf("got %+v", op)
			}
		}
	})
}

func TestAParameterInAnUnknownPlaceIsNamed(t *testing.T) {
	doc := parse(t, `{"openapi":"3.0.0","paths":{"/a":{"get":{"parameters":[{"name":"kept","in":" Query"},{"name":"lost","in":"url"}]}}}}`)
	if got := string(doc.Operations[0].InputSchema); !strings.Contains(got, "kept") || strings.Contains(got, "lost") || len(doc.Skipped) != 1 {
		t.Errorf("%s, with %v skipped", got, doc.Skipped)
	}
}
