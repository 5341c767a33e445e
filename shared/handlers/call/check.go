package call

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/leaves/schema"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/turn"
)

// request is a call, and what has been found out about it so far.
type request struct {
	in    api.CallInput
	began time.Time
	approval.Ask
	// row takes a name only once it is known to be a stored one, so nothing that
	// a model made up reaches the audit log.
	row api.AuditRow

	conn    connection.Connection
	aim     connection.Aim
	link    *app.Link
	binding string
	// marked says that the turn needs no new mark.
	marked bool
	// earlier is what became of the write that this repeats, if any.
	earlier *approval.Earlier
}

// check makes every check that sends nothing, on one read of the store.
func (s *Service) check(ctx context.Context, caller access.Caller, r *request) error {
	step := &r.in.Step
	step.Connection = strings.TrimSpace(step.Connection)
	claimed := turn.Turn{Workspace: caller.Workspace, User: caller.User, ID: r.in.Turn}
	keys := append([]store.Key{connection.Key(caller.Workspace, step.Connection), claimed.Key(step.Connection)}, app.Keys(caller.Workspace, step.Connection, caller.User)...)
	secretsEnd := len(keys)
	if r.in.CallID != "" && !r.in.DryRun {
		keys = append(keys, approval.TicketKey(claimed, r.in.CallID))
	}
	p, rows, err := s.env.Directory().Identify(ctx, caller, keys...)
	if !p.Known() {
		return err
	}
	connRow, mark, secrets, tickets := rows[0], rows[1], rows[2:secretsEnd], rows[secretsEnd:]
	r.row = s.log.Stamp(p.Row(api.Call.Action))
	r.row.Connection, r.row.Tool = api.Unlisted, api.Unlisted
	if r.in.DryRun {
		r.row.Detail = "dry_run"
	}
	var askErr, connErr error
	r.Ask, askErr = approval.NewAsk(p, r.in.Turn, r.in.CallID, api.Request{Step: step})
	r.row.Turn, r.row.CallID = r.Turn.ID, r.CallID
	if r.conn, connErr = connection.Decode(connRow, step.Connection); connErr == nil {
		r.row.Connection = r.conn.Handle
		connErr = p.MayUse(r.conn.Handle, r.conn.Sharing)
	}
	stepErr := tidy(step)
	// A repeat gets the first one's status, whatever would be said of it now.
	if len(tickets) > 0 && cmp.Or(err, askErr, stepErr) == nil {
		if r.earlier, err = s.approvals.Recall(ctx, r.Ask, tickets[0]); r.earlier != nil {
			return nil
		}
	}
	if err = cmp.Or(err, p.MayCall(), askErr, connErr); api.CodeOf(err) == api.CodeNotFound {
		return s.env.Connections().NoSuch(ctx, p, step.Connection)
	}
	if err == nil {
		err = cmp.Or(stepErr, fits(*step, r.conn))
	}
	if err == nil {
		err = s.aim(ctx, r)
	}
	if err == nil {
		r.link, err = s.apps.Open(ctx, r.conn, p.ID, secrets)
	}
	if err == nil {
		r.binding, err = r.link.Check(*step, r.aim)
	}
	r.marked = r.Turn.ID == "" || s.env.Marks().Covers(mark)
	if err != nil {
		return err
	}
	if err = s.checkArguments(*step, r.aim); err != nil && !r.marked {
		// The refusal quotes names from the schema, which are the app's words.
		return cmp.Or(s.env.Marks().Mark(ctx, r.Turn, r.conn.Handle), err)
	}
	return err
}

// aim finds the step's tool and badge.
func (s *Service) aim(ctx context.Context, r *request) (err error) {
	book := s.env.Connections()
	if r.aim, err = book.Aim(ctx, r.conn, r.in.Step); errors.Is(err, store.ErrNotFound) {
		if r.conn.List == "" && r.conn.Status != api.Connected {
			// It has no tools yet, and the useful answer is that it needs a sign-in.
			if _, err := s.apps.Load(ctx, r.conn, r.Person.ID); err != nil {
				return err
			}
		}
		return book.NoSuchTool(ctx, r.conn, r.in.Tool)
	}
	if err != nil {
		return err
	}
	badge := r.aim.Badge
	r.row.Tool, r.row.Access = r.aim.Tool.Label(), badge.Access
	if badge.Loosened() {
		r.row.LoosenedBy = badge.By
	}
	if badge.Access == api.Off {
		return api.Errorf(api.CodeToolOff, "An admin has switched this off.")
	}
	return nil
}

// tidy treats null as left out, and refuses a step with fields of the other type,
// which an approver would see and the app would not.
func tidy(step *api.Step) error {
	for _, raw := range []*json.RawMessage{&step.Arguments, &step.Answers, &step.Body} {
		if string(*raw) == "null" {
			*raw = nil
		}
	}
	forMCP := step.Tool != "" || len(step.Arguments)+len(step.Answers)+len(step.State) > 0
	forAPI := len(step.Method)+len(step.Path)+len(step.Query)+len(step.Headers)+len(step.Body)+len(step.BodyType) > 0
	switch isMCP := step.Type == api.UseMCPTool; {
	case isMCP && forAPI:
		return api.Errorf(api.CodeInvalid, `use_mcp_tool takes "tool" and "arguments". Leave out method, path, query, headers and body.`)
	case !isMCP && forMCP:
		return api.Errorf(api.CodeInvalid, `call_api_endpoint takes "method", "path", "query", "headers" and "body". Leave out tool, arguments, answers and state.`)
	case isMCP && step.Tool == "":
		return api.Errorf(api.CodeInvalid, `"tool" is required.`)
	case len(step.Arguments) > 0 && step.Arguments[0] != '{':
		return api.Errorf(api.CodeInvalidArguments, `"arguments" must be a JSON object.`)
	}
	return nil
}

func fits(step api.Step, c connection.Connection) error {
	want := api.UseMCPTool
	if c.Type == api.TypeAPI {
		want = api.CallAPIEndpoint
	}
	if step.Type != want {
		return api.Errorf(api.CodeInvalid, "The connection %q is of type %s, so its steps are of type %s.", c.Handle, c.Type, want)
	}
	return nil
}

// checkArguments sees each ${NAME} unresolved, so no message can hold a secret.
func (s *Service) checkArguments(step api.Step, aim connection.Aim) error {
	arguments, checkable := []byte(step.Arguments), len(aim.Tool.InputSchema) > 0
	if checkable && step.Type == api.CallAPIEndpoint {
		arguments, checkable = restclient.Arguments(step, aim.Target, aim.Tool.InputSchema)
	}
	if !checkable {
		return nil
	}
	compiled, ok := s.schemas.Get(aim.Tool.Digest)
	if !ok {
		compiled = schema.Compile(aim.Tool.InputSchema)
		s.schemas.Add(aim.Tool.Digest, compiled)
	}
	if err := compiled.Check(arguments); err != nil {
		return api.Errorf(api.CodeInvalidArguments, "%v", err)
	}
	return nil
}
