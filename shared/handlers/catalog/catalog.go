// Package catalog holds the actions that work on stored connections without
// asking an app for its tools: finding out what there is, and changing who may
// do what with it.
package catalog

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/search"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Service is safe for concurrent use.
type Service struct {
	env  action.Env
	book *connection.Book
	// indexes is by list version, which never changes.
	indexes *lru.Cache[string, *search.Index]
}

// New returns a Service.
func New(env action.Env) *Service {
	indexes, _ := lru.New[string, *search.Index](2 * api.MaxConnections) // fails only on a size below one
	return &Service{env: env, book: env.Connections(), indexes: indexes}
}

// Functions lists the package's functions.
func Functions() []action.Function {
	return []action.Function{
		ListConnections(), ReadResource(), SearchTools(), SetToolAccess(), ShareConnection(), Disconnect(), RemoveConnection(),
	}
}

// ListConnections is the function list-connections.
func ListConnections() action.Function { return action.Bind(api.ListConnections, New, (*Service).list) }

func (s *Service) list(ctx context.Context, c access.Caller, _ api.Empty) (api.ListConnectionsReply, error) {
	p, all, err := s.visible(ctx, c)
	if err != nil {
		return api.ListConnectionsReply{}, err
	}
	views, err := s.views(ctx, p, all...)
	return api.ListConnectionsReply{Connections: views}, err
}

// visible proves the caller, and lists the connections that they can see.
func (s *Service) visible(ctx context.Context, c access.Caller) (access.Person, []connection.Connection, error) {
	p, _, err := s.env.Directory().Identify(ctx, c)
	if err != nil {
		return p, nil, err
	}
	all, err := s.book.All(ctx, c.Workspace)
	return p, slices.DeleteFunc(all, func(c connection.Connection) bool { return p.Can(c.Sharing) == api.Can{} }), err
}

// views describes connections, each with the status that p meets.
func (s *Service) views(ctx context.Context, p access.Person, conns ...connection.Connection) ([]api.Connection, error) {
	statuses, err := signin.Status(ctx, s.env.Store, conns, p.ID)
	if err != nil {
		return nil, err
	}
	views := make([]api.Connection, len(conns))
	for i, c := range conns {
		c.Status = statuses[i]
		views[i] = c.View(p)
	}
	return views, nil
}

func (s *Service) view(ctx context.Context, p access.Person, c connection.Connection) (api.Connection, error) {
	views, err := s.views(ctx, p, c)
	if err != nil {
		return api.Connection{}, err
	}
	return views[0], nil
}

// withWords adds the app's own words to a tool's name and badge.
func withWords(tool api.Tool, stored connection.Tool) api.Tool {
	tool.Title, tool.Description = stored.Title, stored.Description
	tool.InputSchema, tool.OutputSchema = stored.InputSchema, stored.OutputSchema
	return tool
}
