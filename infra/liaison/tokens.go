package main

import (
	"context"

	"github.com/liaison/liaison/shared/api"
)

func init() { register[tokensCmd](groupManage, "tokens", "List, create or revoke Liaison tokens.") }

type tokensCmd struct {
	List   listTokensCmd  `cmd:"" default:"withargs" help:"List tokens, without their values (the default)."`
	Create createTokenCmd `cmd:"" help:"Create a token and print it, this once."`
	Revoke revokeTokenCmd `cmd:"" help:"Revoke a token."`
}

type listTokensCmd struct {
	Of string `placeholder:"ID" help:"Another member, if you are an admin."`
}

func (c *listTokensCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.ListTokens, api.ListTokensInput{User: c.Of}, func(p *page, out api.ListTokensReply) {
		p.table("ID NAME SCOPE USER EXPIRES", rows(out.Tokens, func(t api.TokenInfo) []string {
			return []string{t.ID, t.Name, string(t.Scope), t.User, when(t.ExpiresAt)}
		}))
	})
}

type createTokenCmd struct {
	Name  string         `arg:"" optional:"" help:"What it is for."`
	Scope api.TokenScope `default:"assistant" help:"assistant (can call, never decide or manage) or manage."`
	Days  int            `default:"90" help:"Days until it expires, up to 365."`
}

// Run prints the token and nothing else, so that a shell can capture it.
func (c *createTokenCmd) Run(ctx context.Context, s *session) error {
	if c.Days < 1 {
		return usageError("--days must be 1 or more: every token expires")
	}
	in := api.CreateTokenInput{Name: c.Name, Scope: c.Scope, ExpiresInDays: c.Days}
	return perform(ctx, s, api.CreateToken, in, func(p *page, out api.CreateTokenReply) { p.line("%s", string(out.Token)) })
}

type revokeTokenCmd struct {
	ID string `arg:"" help:"The token's id, from the list."`
	Of string `placeholder:"ID" help:"Another member, if you are an admin."`
}

func (c *revokeTokenCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.RevokeToken, api.RevokeTokenInput{ID: c.ID, User: c.Of}, func(p *page, _ api.Empty) {
		p.line("Revoked %s.", c.ID)
	})
}
