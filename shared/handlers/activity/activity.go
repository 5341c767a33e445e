// Package activity shows admins what has happened: the audit log, a summary of
// it, and current use against the limits. All of it works on any plan.
//
// Every action reads a bounded number of rows, however long the log is.
package activity

import (
	"cmp"
	"context"
	"encoding/base64"
	"regexp"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/audit"
)

const (
	defaultPage = 50
	maxPage     = 1000
	// pageBudget is how many rows one page looks through for those that match.
	pageBudget = 5000
	// filteredBatch is how many rows a filtered page asks the store for at once.
	filteredBatch = 500
)

// List is the list-audit function.
func List() action.Function { return action.Bind(api.ListAudit, New, (*Service).List) }

// Summarize is the summarize-audit function.
func Summarize() action.Function { return action.Bind(api.SummarizeAudit, New, (*Service).Summarize) }

// Usage is the get-usage function.
func Usage() action.Function { return action.Bind(api.GetUsage, New, (*Service).Usage) }

// Functions lists the package's functions.
func Functions() []action.Function { return []action.Function{List(), Summarize(), Usage()} }

// Service implements the actions.
type Service struct{ env action.Env }

// New returns the service.
func New(env action.Env) *Service { return &Service{env} }

// admit returns the workspace of a caller who is one of its admins.
func (s *Service) admit(ctx context.Context, c access.Caller, what string) (string, error) {
	p, _, err := s.env.Directory().Identify(ctx, c)
	if err != nil {
		return "", err
	}
	return p.Workspace.ID, p.MayAdminister(what)
}

// span returns the stretch of the log that a filter asks for, if c may read it.
func (s *Service) span(ctx context.Context, c access.Caller, f api.AuditFilter) (audit.Span, error) {
	workspace, err := s.admit(ctx, c, "read the audit log")
	if err == nil && !f.Until.IsZero() && f.Until.Before(f.Since) {
		err = api.Errorf(api.CodeInvalid, "until is before since. Swap them.")
	}
	return audit.Span{Workspace: workspace, Since: f.Since, Until: f.Until}, err
}

// List returns one page of the log, newest first.
func (s *Service) List(ctx context.Context, c access.Caller, in api.ListAuditInput) (api.ListAuditReply, error) {
	reply := api.ListAuditReply{Rows: []api.AuditRow{}}
	span, err := s.span(ctx, c, in.AuditFilter)
	if err != nil {
		return reply, err
	}
	if span.After, err = decodeCursor(in.Next); err != nil {
		return reply, err
	}
	limit, err := in.Size(defaultPage, maxPage)
	if err != nil {
		return reply, err
	}
	if span.Batch = limit + 1; in.Connection+in.User+in.Action+string(in.Status) != "" {
		span.Batch = max(span.Batch, filteredBatch)
	}
	read := 0
	place, err := s.env.Audit().Read(ctx, span, func(row *audit.Row) bool {
		match := matches(in.AuditFilter, row)
		if read++; read > pageBudget || match && len(reply.Rows) == limit {
			return false
		}
		if match {
			reply.Rows = append(reply.Rows, *row)
		}
		return true
	})
	reply.Next = base64.RawURLEncoding.EncodeToString([]byte(place))
	return reply, err
}

func matches(f api.AuditFilter, row *audit.Row) bool {
	return cmp.Or(f.Connection, row.Connection) == row.Connection && cmp.Or(f.User, row.User) == row.User &&
		cmp.Or(f.Action, row.Action) == row.Action && cmp.Or(f.Status, row.Status) == row.Status
}

// decodeCursor need not be suspicious: a cursor only says where to go on in the
// caller's own log.
func decodeCursor(next string) (string, error) {
	if next == "" {
		return "", nil
	}
	place, err := base64.RawURLEncoding.DecodeString(next)
	if ok, _ := regexp.Match(`^[0-9T:.-]{26}Z/[ -~]{1,256}/$`, place); err != nil || !ok {
		return "", api.Errorf(api.CodeInvalid, "next is not one that list-audit gave. Pass it as it came, or leave it out.")
	}
	return string(place), nil
}

// Usage returns current use against the limits.
func (s *Service) Usage(ctx context.Context, c access.Caller, _ api.Empty) (api.Usage, error) {
	workspace, err := s.admit(ctx, c, "see the workspace's usage")
	if err != nil {
		return api.Usage{}, err
	}
	connections, err := s.env.Connections().All(ctx, workspace)
	if err != nil {
		return api.Usage{}, err
	}
	handles := make([]string, len(connections))
	for i, conn := range connections {
		handles[i] = conn.Handle
	}
	usage := api.Usage{Connections: api.Gauge{Used: len(handles), Limit: api.MaxConnections}}
	usage.Calls, usage.ByConnection, err = s.env.Limiter().Use(ctx, workspace, handles)
	return usage, err
}
