// Package member holds the actions on workspaces, members and their tokens. The
// host owns the first two, and tells Liaison of each change.
package member

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

const (
	maxCapabilities = 200
	maxURLBytes     = 2048
	membersPerPage  = 200
	mostMembers     = 1000
)

// Service is safe for concurrent use.
type Service struct {
	env action.Env
	dir access.Directory
}

// New returns a Service.
func New(env action.Env) *Service { return &Service{env: env, dir: env.Directory()} }

// Functions lists the package's functions.
func Functions() []action.Function {
	return []action.Function{
		PutWorkspace(), RemoveWorkspace(), PutMember(), RemoveMember(), ListMembers(), GetMe(),
		CreateToken(), ListTokens(), RevokeToken(), CreateSignInLink(), RedeemSignInLink(),
	}
}

// PutWorkspace is the function put-workspace.
func PutWorkspace() action.Function {
	return action.Bind(api.PutWorkspace, New, (*Service).putWorkspace)
}

func (s *Service) putWorkspace(ctx context.Context, c access.Caller, in api.PutWorkspaceInput) (api.WorkspaceReply, error) {
	in.Name, in.SignInURL = strings.TrimSpace(in.Name), strings.TrimSpace(in.SignInURL)
	if err := checkText("name", in.Name); err != nil {
		return api.WorkspaceReply{}, err
	}
	if u, err := url.Parse(in.SignInURL); in.SignInURL != "" &&
		(err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || len(in.SignInURL) > maxURLBytes) {
		return api.WorkspaceReply{}, api.Errorf(api.CodeInvalid, `"sign_in_url" must be a web address, such as https://app.example.com/sign-in.`)
	}
	w := api.Workspace{ID: c.Workspace, PutWorkspaceInput: in}
	row := hostRow(c, api.PutWorkspace.Action, "")
	row.Detail = fmt.Sprintf("plan=%s enabled=%t personal_connections=%t", in.Plan, in.Enabled, in.PersonalConnections)
	return api.WorkspaceReply{Workspace: w}, s.env.Audit().Change(ctx, row, func() error { return s.dir.PutWorkspace(ctx, w) })
}

// RemoveWorkspace is the function remove-workspace. Removing one that has gone is success.
func RemoveWorkspace() action.Function {
	return action.Bind(api.RemoveWorkspace, New, (*Service).removeWorkspace)
}

func (s *Service) removeWorkspace(ctx context.Context, c access.Caller, _ api.Empty) (api.Empty, error) {
	return api.Empty{}, s.env.Audit().Change(ctx, hostRow(c, api.RemoveWorkspace.Action, ""), func() error {
		if err := s.followUp(ctx, due.Workspace, c.Workspace, ""); err != nil {
			return err
		}
		if err := s.dir.RetireWorkspace(ctx, c.Workspace); err != nil {
			return err
		}
		return upkeep.Workspace(ctx, s.env, c.Workspace)
	})
}

// PutMember is the function put-member.
func PutMember() action.Function { return action.Bind(api.PutMember, New, (*Service).putMember) }

func (s *Service) putMember(ctx context.Context, c access.Caller, in api.Member) (api.MemberReply, error) {
	in.Name, in.Email = strings.TrimSpace(in.Name), strings.TrimSpace(in.Email)
	if err := checkMember(in); err != nil {
		return api.MemberReply{}, err
	}
	if _, err := s.dir.Workspace(ctx, c.Workspace); err != nil {
		return api.MemberReply{}, err
	}
	row := hostRow(c, api.PutMember.Action, in.ID)
	row.Detail = fmt.Sprintf("role=%s %s=%t", in.Role, api.ManageAgents, slices.Contains(in.Capabilities, api.ManageAgents))
	return api.MemberReply{Member: in}, s.env.Audit().Change(ctx, row, func() error { return s.dir.PutMember(ctx, c.Workspace, in) })
}

func checkMember(m api.Member) error {
	if len(m.Capabilities) > maxCapabilities {
		return api.Errorf(api.CodeLimitReached, "A member can have %d capabilities at most.", maxCapabilities)
	}
	err := cmp.Or(access.CheckID("id", m.ID), checkText("name", m.Name), checkText("email", m.Email))
	for _, capability := range m.Capabilities {
		err = cmp.Or(err, checkText("capabilities", capability))
	}
	return err
}

// checkText holds an optional field to the rules of an id: one short line.
func checkText(field, text string) error {
	if text == "" {
		return nil
	}
	return access.CheckID(field, text)
}

// RemoveMember is the function remove-member. Removing one who has gone is success.
func RemoveMember() action.Function {
	return action.Bind(api.RemoveMember, New, (*Service).removeMember)
}

func (s *Service) removeMember(ctx context.Context, c access.Caller, in api.IDInput) (api.Empty, error) {
	if err := access.CheckID("id", in.ID); err != nil {
		return api.Empty{}, err
	}
	if _, err := s.dir.Workspace(ctx, c.Workspace); err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, s.env.Audit().Change(ctx, hostRow(c, api.RemoveMember.Action, in.ID), func() error {
		if err := s.followUp(ctx, due.Member, c.Workspace, in.ID); err != nil {
			return err
		}
		if err := s.dir.RetireMember(ctx, c.Workspace, in.ID); err != nil {
			return err
		}
		return upkeep.Member(ctx, s.env, c.Workspace, in.ID)
	})
}

// followUp has the sweep repeat a removal once any work in flight has ended.
func (s *Service) followUp(ctx context.Context, kind due.Kind, workspace, id string) error {
	return due.Add(ctx, s.env.Store, due.Job{At: s.env.Now().Add(due.Settled), Kind: kind, Workspace: workspace, ID: id})
}

func hostRow(c access.Caller, a *api.Action, subject string) api.AuditRow {
	return api.AuditRow{Workspace: c.Workspace, Action: a.Name, User: c.User, Subject: subject}
}

// ListMembers is the function list-members.
func ListMembers() action.Function { return action.Bind(api.ListMembers, New, (*Service).listMembers) }

func (s *Service) listMembers(ctx context.Context, c access.Caller, in api.PageInput) (reply api.ListMembersReply, err error) {
	p, _, err := s.dir.Identify(ctx, c)
	if err != nil {
		return reply, err
	}
	if !p.Rights().SeeConnections {
		return reply, api.Errorf(api.CodeForbidden, "A guest cannot list the workspace's members.")
	}
	size, err := in.Size(membersPerPage, mostMembers)
	if err == nil {
		reply.Members, reply.Next, err = s.dir.ListMembers(ctx, c.Workspace, in.Next, size)
	}
	return reply, err
}

// GetMe is the function get-me.
func GetMe() action.Function { return action.Bind(api.GetMe, New, (*Service).getMe) }

func (s *Service) getMe(ctx context.Context, c access.Caller, _ api.Empty) (api.Me, error) {
	p, _, err := s.dir.Identify(ctx, c)
	me := api.Me{Workspace: p.Workspace.Workspace, Member: p.Member.Member, Can: p.Rights(), Token: p.Token}
	if inactive := p.Workspace.Active(); inactive != nil {
		me.Unavailable = api.AsError(inactive)
	}
	return me, err
}
