package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

func init() {
	register[initCmd](groupRun, "init", "Create a workspace and its first owner, and print a link to the console.")
}

// initCmd does what the host does for its first customer.
type initCmd struct {
	Name     string   `help:"The workspace's name (default: its id)."`
	UserName string   `placeholder:"NAME" help:"The owner's name."`
	Email    string   `help:"The owner's address."`
	Plan     api.Plan `default:"pro" enum:"pro,business,enterprise" help:"One of: ${enum}."`
}

// Run replaces nothing: put-workspace and put-member would reset the settings
// of one that exists. A repeat finishes what an interrupted run began.
func (c initCmd) Run(ctx context.Context, s *session) error {
	if s.Workspace == "" || s.user() == "" {
		return usageError("name the new workspace and its owner with --workspace and --user")
	}
	host, err := s.host(ctx)
	if err != nil {
		return err
	}
	me, err := client.Do(ctx, host, api.GetMe, api.Empty{})
	switch api.CodeOf(err) {
	case api.CodeNotFound:
		settings := api.PutWorkspaceInput{Name: cmp.Or(c.Name, s.Workspace), Plan: c.Plan, Enabled: true}
		if _, err := client.Do(ctx, host, api.PutWorkspace, settings); err != nil {
			return err
		}
		fallthrough
	case api.CodeForbidden:
		owner := api.Member{ID: s.user(), Name: c.UserName, Email: c.Email, Role: api.RoleOwner}
		if _, err := client.Do(ctx, host, api.PutMember, owner); err != nil {
			return err
		}
	case "":
		if me.Member.Role != api.RoleOwner {
			return fmt.Errorf("%s exists, and %s is already its %s; nothing was changed", s.Workspace, s.user(), me.Member.Role)
		}
	default:
		return err
	}
	link, err := client.Do(ctx, host, api.CreateSignInLink, api.CreateSignInLinkInput{})
	if err != nil {
		return err
	}
	return s.show(link, func(p *page) {
		p.line("%s is an owner of %s. This link opens the console once:", s.user(), s.Workspace)
		p.line("%s", link.URL)
	})
}
