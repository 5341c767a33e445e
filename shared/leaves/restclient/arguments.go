package restclient

import (
	"maps"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// Arguments returns a step as the value that its operation's input schema
// describes, for checking. It returns false for a step that the schema cannot
// judge: a next-page address, which the app wrote itself, or a text body.
func Arguments(step api.Step, t Target, inputSchema []byte) (jsontext.Value, bool) {
	args := struct {
		Query    map[string]jsontext.Value `json:"query"`
		Body     jsontext.Value            `json:"body,omitzero"`
		BodyType api.BodyType              `json:"body_type,omitzero"`
	}{}
	if t.query != "" && strings.Contains(beforeAny(step.Path, "?"), "://") {
		return nil, false
	}
	if hasBody(step) {
		args.Body, args.BodyType = jsontext.Value(step.Body), bodyType(step, contentType(step))
		if args.BodyType == api.BodyText {
			return nil, false
		}
	}
	query := map[string]api.QueryValues{}
	inPath, _ := url.ParseQuery(t.query) // the pairs that parse are enough
	for key, values := range inPath {
		query[key] = values
	}
	maps.Copy(query, step.Query)
	if len(query) > 0 {
		var declared struct {
			Properties struct {
				Query parameter `json:"query"`
			} `json:"properties"`
		}
		if json.Unmarshal(inputSchema, &declared) != nil {
			return nil, false
		}
		args.Query = make(map[string]jsontext.Value, len(query))
		for key, values := range query {
			if len(values) == 0 {
				continue
			}
			if strings.Contains(strings.Join(values, ""), "${") {
				return nil, false // what will be sent is not known here
			}
			args.Query[key] = declared.Properties.Query.Properties[key].typed(values)
		}
	}
	raw, err := json.Marshal(args)
	return raw, err == nil
}

func contentType(step api.Step) string {
	for name, value := range step.Headers {
		if strings.EqualFold(name, "Content-Type") {
			return value
		}
	}
	return ""
}

// parameter is as much of a schema as says how to read a query's text.
type parameter struct {
	Type       jsontext.Value       `json:"type"`
	Items      *parameter           `json:"items"`
	Properties map[string]parameter `json:"properties"`
}

// typed gives query values the types that p declares, where they can have them.
// On the wire 5 and "5" are the same, so neither is refused for being the other.
func (p parameter) typed(values []string) jsontext.Value {
	types := string(p.Type)
	if strings.Contains(types, `"array"`) || len(values) > 1 {
		var item parameter
		if p.Items != nil {
			item.Type = p.Items.Type
		}
		list := make([]jsontext.Value, len(values))
		for i := range values {
			list[i] = item.typed(values[i : i+1])
		}
		raw, _ := json.Marshal(list) // its items were made below
		return raw
	}
	value := jsontext.Value(values[0])
	switch kind := value.Kind(); {
	case !value.IsValid():
	case kind == '0' && (strings.Contains(types, `"integer"`) || strings.Contains(types, `"number"`)),
		(kind == 't' || kind == 'f') && strings.Contains(types, `"boolean"`):
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, values[0]) // invalid UTF-8 becomes U+FFFD
	return quoted
}
