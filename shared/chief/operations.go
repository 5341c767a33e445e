package chief

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// strictly decodes a model's arguments for run. No argument type has a field
// for the turn, the person or the workspace, and any other field is refused.
func strictly[Args any](run func(*Turn, context.Context, Args, string) Result) func(*Turn, context.Context, ToolCall) Result {
	return func(t *Turn, ctx context.Context, call ToolCall) Result {
		var args Args
		if len(bytes.TrimSpace(call.Arguments)) == 0 {
			return run(t, ctx, args, call.CallID)
		}
		if err := json.Unmarshal(call.Arguments, &args, json.RejectUnknownMembers(true)); err != nil {
			// The receipt gets the plain sentence, as the detail quotes the model.
			const misfit = "The assistant's arguments do not fit the tool's schema, so nothing was done."
			t.note(Entry{Status: api.Refused, Message: misfit})
			return t.render(client.Stopped(api.Errorf(api.CodeInvalid, "%s %s", misfit, explain(err))), api.Refused, "", nil)
		}
		return run(t, ctx, args, call.CallID)
	}
}

// explain says how to repair arguments, without Go's names for things.
func explain(err error) string {
	misfit, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return "They must be one JSON object, with no key twice."
	case misfit.JSONPointer == "":
		return "They must be a JSON object."
	case errors.Is(err, json.ErrUnknownName):
		return "Leave out " + nameOr(misfit.JSONPointer.LastToken(), "the unknown field") + ". The fields are: " + fieldsOf(misfit.GoType) + "."
	default:
		return "Check the type of " + nameOr(string(misfit.JSONPointer[1:]), "each field") + "."
	}
}

func fieldsOf(t reflect.Type) string {
	var names []string
	for field := range t.Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// app is what a model needs to know of a connection.
type app struct {
	Handle      string               `json:"handle"`
	Name        string               `json:"name"`
	Type        api.ConnectionType   `json:"type"`
	Status      api.ConnectionStatus `json:"status"`
	CanCall     bool                 `json:"can_call"`
	Tools       int                  `json:"tool_count"`
	Credentials []api.CredentialInfo `json:"credentials,omitempty"`
}

func appOf(c api.Connection) app {
	return app{c.Handle, c.Name, c.Type, c.Status, c.Can.Call, c.Tools, c.Credentials}
}

// apps leaves out the connections that an admin can see but not use.
func (t *Turn) apps(ctx context.Context) ([]app, error) {
	reply, err := client.Do(ctx, t.liaison, api.ListConnections, api.Empty{})
	var apps []app
	for _, c := range reply.Connections {
		if c.Can.Use {
			apps = append(apps, appOf(c))
		}
	}
	return apps, err
}

func (t *Turn) listConnections(ctx context.Context, _ struct{}, _ string) Result {
	apps, err := t.apps(ctx)
	if err != nil {
		return t.stopped(err)
	}
	return t.render(struct {
		Connections []app `json:"connections"`
	}{apps}, "", "", nil)
}

type searchArgs struct {
	Q          string `json:"q"`
	Connection string `json:"connection"`
}

func (t *Turn) searchTools(ctx context.Context, args searchArgs, _ string) Result {
	found, err := client.Do(ctx, t.liaison, api.SearchTools, api.SearchToolsInput{Q: args.Q, Connection: args.Connection, Turn: t.id})
	if err != nil {
		return t.stopped(err)
	}
	return t.render(struct {
		Found int `json:"found"`
	}{len(found.Tools)}, "", severalApps, found)
}

type readArgs struct {
	Connection string `json:"connection"`
	Tool       string `json:"tool"`
	Q          string `json:"q"`
	Next       string `json:"next"`
}

func (t *Turn) readResource(ctx context.Context, args readArgs, _ string) Result {
	if args.Connection == "" {
		// The action would name its own field, handle, which this tool does not have.
		return t.stopped(api.Errorf(api.CodeInvalid, `The field "connection" is required.`))
	}
	page, err := client.Do(ctx, t.liaison, api.ReadResource, api.ReadResourceInput{
		Handle: args.Connection, Tool: args.Tool, Q: args.Q, Next: args.Next, Turn: t.id,
	})
	if err != nil {
		return t.stopped(err)
	}
	if !page.Connection.Can.Use {
		// By Invoke an admin's rights are wider than Chief needs.
		return t.stopped(api.Errorf(api.CodeNotFound, "There is no such connection that you can use."))
	}
	ours := struct {
		Connection app              `json:"connection"`
		Message    string           `json:"message"`
		Rules      []api.AccessRule `json:"rules,omitempty"`
		Total      int              `json:"total"`
		Next       string           `json:"next,omitzero"`
	}{appOf(page.Connection), page.Message, page.Rules, page.Total, page.Next}
	theirs := struct {
		Docs  string     `json:"docs,omitzero"`
		Tools []api.Tool `json:"tools"`
	}{page.Docs, page.Tools}
	return t.render(ours, "", page.Connection.Handle, theirs)
}

type toolArgs struct {
	Connection string  `json:"connection"`
	Tool       string  `json:"tool"`
	Arguments  rawJSON `json:"arguments"`
	Answers    rawJSON `json:"answers"`
	State      string  `json:"state"`
	DryRun     bool    `json:"dry_run"`
}

func (t *Turn) useMCPTool(ctx context.Context, args toolArgs, callID string) Result {
	return t.call(ctx, nameOr(args.Tool, api.Unlisted), api.CallInput{CallID: callID, DryRun: args.DryRun, Step: api.Step{
		Type: api.UseMCPTool, Connection: args.Connection, Tool: args.Tool,
		Arguments: given(args.Arguments), Answers: given(args.Answers), State: args.State,
	}})
}

type endpointArgs struct {
	Connection string                     `json:"connection"`
	Method     string                     `json:"method"`
	Path       string                     `json:"path"`
	Query      map[string]api.QueryValues `json:"query"`
	Headers    map[string]string          `json:"headers"`
	Body       rawJSON                    `json:"body"`
	BodyType   api.BodyType               `json:"body_type"`
	DryRun     bool                       `json:"dry_run"`
}

func (t *Turn) callAPIEndpoint(ctx context.Context, args endpointArgs, callID string) Result {
	what := nameOr(strings.ToUpper(args.Method), api.Unlisted)
	if address, err := url.Parse(args.Path); err == nil {
		what += " " + nameOr(address.EscapedPath(), api.Unlisted)
	}
	return t.call(ctx, what, api.CallInput{CallID: callID, DryRun: args.DryRun, Step: api.Step{
		Type: api.CallAPIEndpoint, Connection: args.Connection, Method: args.Method, Path: args.Path,
		Query: args.Query, Headers: args.Headers, Body: given(args.Body), BodyType: args.BodyType,
	}})
}

// given treats null as left out, which is what models mean by it.
func given(value rawJSON) rawJSON {
	if string(value) == "null" {
		return nil
	}
	return value
}

func (t *Turn) call(ctx context.Context, what string, in api.CallInput) Result {
	in.Turn = t.id
	reply, _ := client.Do(ctx, t.liaison, api.Call, in) // the reply holds the error too
	if reply.Status == api.Refused || reply.Status == api.NotSent && reply.CallID == "" {
		// Liaison has not vouched for the names, so they are only the model's words.
		return t.answer("", reply)
	}
	return t.answer(nameOr(in.Connection, api.Unlisted)+" "+what, reply)
}

type approvalArgs struct {
	ID string `json:"id"`
}

func (t *Turn) getApproval(ctx context.Context, args approvalArgs, _ string) Result {
	reply, err := client.Do(ctx, t.liaison, api.GetApproval, api.GetApprovalInput{ID: args.ID, Turn: t.id})
	if err != nil {
		return t.stopped(err)
	}
	what := hostChange
	if reply.Approval.Kind != api.ForChange {
		what = reply.Approval.Connection + " " + reply.Approval.Tool
	}
	t.note(Entry{What: what, Status: reply.Status, Message: reply.Message, Approval: &reply.Approval.ApprovalRef})
	outside := reply.Outside
	reply.Outside = nil
	return t.renderOutside(reply, reply.Status, outside)
}

// answer records what became of a call or a change, and renders it.
func (t *Turn) answer(what string, reply api.CallReply) Result {
	t.note(Entry{What: what, Status: reply.Status, Message: reply.Message, Approval: reply.Approval})
	outside := reply.Outside
	reply.Outside = nil
	return t.renderOutside(reply, reply.Status, outside)
}

// stopped reports a look-up that failed. It has no status, which a model would
// take for that of the call or the approval that it asked about.
func (t *Turn) stopped(err error) Result {
	failure := api.AsError(err)
	if failure.Code == api.CodeUnavailable {
		failure = api.Errorf(api.CodeUnavailable, "Liaison did not answer a look-up. Try again in a moment.")
	}
	t.note(Entry{Status: api.Refused, Message: failure.Message})
	result := t.render(api.ErrorReply{Error: failure}, "", "", nil)
	result.IsError = true
	return result
}
