package console

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

type toolView struct {
	toolsView
	// Tool has no name on the page that tries any request of an API.
	Tool                      api.Tool
	InputSchema, OutputSchema string
	Parameters                []parameter
	// AsJSON says that the arguments are typed as one JSON object.
	AsJSON bool
	// Reply and Answer are set once the tool has been tried.
	Reply  *api.CallReply
	Answer *answer
}

func (v *visit) tool() (toolView, error) {
	in := api.ReadResourceInput{Tool: v.Form.Get("name")}
	if in.Tool == "" {
		in = withoutTools
	}
	found, err := v.connection("", in)
	view := toolView{toolsView: toolsView{connectionView: found}}
	if err != nil || in.Tool == "" && found.Connection.Type == api.TypeAPI {
		return view, err
	}
	if in.Tool == "" || len(found.Tools) == 0 {
		return view, api.Errorf(api.CodeNotFound, "%s has no tool of that name.", found.Connection.Name)
	}
	view.Tool = found.Tools[0]
	view.InputSchema, view.OutputSchema = indent(jsontext.Value(view.Tool.InputSchema)), indent(jsontext.Value(view.Tool.OutputSchema))
	view.Parameters = parametersOf(jsontext.Value(view.Tool.InputSchema))
	view.AsJSON = v.Form.Has("json") || len(view.Parameters) == 0
	return view, nil
}

func showTool(v *visit) error {
	view, err := v.tool()
	if err != nil {
		return err
	}
	return v.renderTool(view)
}

func (v *visit) renderTool(view toolView) error {
	v.suggest("method", cmp.Or(view.Tool.Method, "GET"))
	v.suggest("path", view.Tool.Path)
	v.suggest("arguments", "{}")
	return v.render("tool", cmp.Or(view.Tool.Name, "Try a request"), view)
}

// tryTool makes a real call as the visitor, under the same rules as Chief's.
func tryTool(v *visit) error {
	view, err := v.tool()
	if err != nil {
		return err
	}
	in := api.CallInput{DryRun: v.Form.Has("dry_run")}
	if view.Connection.Type == api.TypeAPI {
		in.Step, err = v.apiStep()
	} else {
		in.Step, err = v.toolStep(view)
	}
	if err != nil {
		v.Problem = v.explain(err)
		return v.renderTool(view)
	}
	// The reply has a true status and message even when there is an error.
	reply, _ := ask(v, api.Call, in)
	view.Reply, view.Answer = &reply, answerOf(reply.Outside, view.Connection.Name)
	return v.renderTool(view)
}

func (v *visit) toolStep(view toolView) (step api.Step, err error) {
	step = api.Step{Type: api.UseMCPTool, Connection: v.handle(), Tool: view.Tool.Name}
	if view.AsJSON {
		step.Arguments, err = typedJSON("Arguments", v.field("arguments"))
	} else {
		step.Arguments, err = argumentsOf(view.Parameters, v.text)
	}
	if err == nil && v.field("answers") != "" {
		step.State = v.Form.Get("state")
		step.Answers, err = typedJSON("Answers", v.field("answers"))
	}
	return step, err
}

func (v *visit) apiStep() (step api.Step, err error) {
	step = api.Step{Type: api.CallAPIEndpoint, Connection: v.handle(), Method: v.field("method"), Path: v.field("path")}
	query, err := url.ParseQuery(strings.TrimPrefix(v.field("query"), "?"))
	if err != nil {
		return step, api.Errorf(api.CodeInvalid, "Query: write it as in an address, such as state=open&limit=10.")
	}
	step.Query = make(map[string]api.QueryValues, len(query))
	for key, values := range query {
		step.Query[key] = values
	}
	if step.Headers, err = pairs(v.text("headers"), ":", "Headers"); err != nil {
		return step, err
	}
	if step.Body, err = typedJSON("Body", v.field("body")); len(step.Body) > 0 {
		step.BodyType = api.BodyType(v.field("body_type"))
	}
	return step, err
}
