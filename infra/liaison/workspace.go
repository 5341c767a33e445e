package main

import (
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[workspaceCmd](groupManage, "workspace", "Create, change or remove a workspace, as the host.")
	register[membersCmd](groupManage, "members", "List, put or remove members.")
	register[whoamiCmd](groupManage, "whoami", "Say who you are to Liaison, and what you may do.")
}

type workspaceCmd struct {
	Put    putWorkspaceCmd    `cmd:"" help:"Create the workspace, or replace all its settings."`
	Remove removeWorkspaceCmd `cmd:"" help:"Delete the workspace and all but its audit rows."`
}

type putWorkspaceCmd struct {
	Plan                api.Plan `required:"" help:"free, starter, pro, business or enterprise. Liaison works from pro up."`
	Name                string   `help:"Name to show."`
	Enabled             bool     `default:"true" negatable:"" help:"The rollout flag; on by default."`
	PersonalConnections bool     `help:"Let members with manage_agents add their own connections."`
	SignInURL           string   `placeholder:"URL" help:"Where the console sends signed-out visitors."`
}

func (c *putWorkspaceCmd) Run(ctx context.Context, s *session) error {
	in := api.PutWorkspaceInput{
		Name: c.Name, Plan: c.Plan, Enabled: c.Enabled, PersonalConnections: c.PersonalConnections, SignInURL: c.SignInURL,
	}
	return perform(ctx, s, api.PutWorkspace, in, func(p *page, out api.WorkspaceReply) {
		w := out.Workspace
		p.table("WORKSPACE NAME PLAN ENABLED PERSONAL", [][]string{{w.ID, w.Name, string(w.Plan), yesNo(w.Enabled), yesNo(w.PersonalConnections)}})
	})
}

type removeWorkspaceCmd struct {
	ID string `arg:"" help:"The workspace. It is never taken from the environment."`
}

func (c *removeWorkspaceCmd) Run(ctx context.Context, s *session) error {
	s.Workspace = c.ID
	return perform(ctx, s, api.RemoveWorkspace, api.Empty{}, func(p *page, _ api.Empty) {
		p.line("Removed workspace %s. Its audit rows are kept.", c.ID)
	})
}

type membersCmd struct {
	List   listMembersCmd  `cmd:"" default:"1" help:"List the members (the default)."`
	Put    putMemberCmd    `cmd:"" help:"Add a member or replace their details, as the host."`
	Remove removeMemberCmd `cmd:"" help:"Remove a member with their tokens and personal connections, as the host."`
}

type listMembersCmd struct{}

func (listMembersCmd) Run(ctx context.Context, s *session) error {
	members, _, err := collect(api.PageInput{}, func(page api.PageInput) ([]api.Member, string, error) {
		out, err := do(ctx, s, api.ListMembers, page)
		return out.Members, out.Next, err
	})
	if err != nil {
		return err
	}
	return s.show(api.ListMembersReply{Members: members}, func(p *page) { p.members(members...) })
}

type putMemberCmd struct {
	ID           string   `arg:"" help:"The host's id for the person."`
	Role         api.Role `required:"" help:"owner, admin, member or guest."`
	Name         string   `help:"Name to show."`
	Email        string   `help:"Email address."`
	Capabilities []string `name:"capability" placeholder:"NAME" help:"manage_agents lets a member have Chief call apps."`
}

func (c *putMemberCmd) Run(ctx context.Context, s *session) error {
	in := api.Member{ID: c.ID, Name: c.Name, Email: c.Email, Role: c.Role, Capabilities: c.Capabilities}
	return perform(ctx, s, api.PutMember, in, func(p *page, out api.MemberReply) { p.members(out.Member) })
}

type removeMemberCmd struct {
	ID string `arg:"" help:"The member."`
}

func (c *removeMemberCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.RemoveMember, api.IDInput{ID: c.ID}, func(p *page, _ api.Empty) { p.line("Removed %s.", c.ID) })
}

func (p *page) members(members ...api.Member) {
	p.table("ID NAME EMAIL ROLE CAPABILITIES", rows(members, func(m api.Member) []string {
		return []string{m.ID, m.Name, m.Email, string(m.Role), strings.Join(m.Capabilities, ",")}
	}))
}

type whoamiCmd struct{}

func (whoamiCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.GetMe, api.Empty{}, func(p *page, me api.Me) {
		p.table("WORKSPACE PLAN MEMBER ROLE CALL CONNECT ADMINISTER", [][]string{{
			me.Workspace.ID, string(me.Workspace.Plan), me.Member.ID, string(me.Member.Role),
			yesNo(me.Can.Call), yesNo(me.Can.AddConnections), yesNo(me.Can.Administer),
		}})
		if me.Unavailable != nil {
			p.line("%s", me.Unavailable.Message)
		}
	})
}
