package member

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
)

// A token's life, in days.
const (
	usualDays = 90
	mostDays  = 365
)

// CreateToken is the function create-token.
func CreateToken() action.Function { return action.Bind(api.CreateToken, New, (*Service).createToken) }

func (s *Service) createToken(ctx context.Context, c access.Caller, in api.CreateTokenInput) (made api.CreateTokenReply, err error) {
	p, _, err := s.dir.Identify(ctx, c)
	name, days := strings.TrimSpace(in.Name), cmp.Or(in.ExpiresInDays, usualDays)
	if err = cmp.Or(err, checkText("name", name)); err != nil {
		return made, err
	}
	if days < 1 || days > mostDays {
		return made, api.Errorf(api.CodeInvalid, `"expires_in_days" must be from 1 to %d.`, mostDays)
	}
	live, err := s.dir.Tokens(ctx, c.Workspace, p.ID)
	if err != nil {
		return made, err
	}
	if len(live) >= api.MaxTokens {
		return made, api.Errorf(api.CodeLimitReached, "You have reached the limit of %d tokens. Revoke one first.", api.MaxTokens)
	}
	row := p.Row(api.CreateToken.Action)
	row.Subject, row.Detail = access.NewTokenID(), "scope="+string(in.Scope)
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		made, err = s.dir.IssueToken(ctx, p, row.Subject, name, in.Scope, time.Duration(days)*24*time.Hour)
		return err
	})
	return made, err
}

// holder proves the caller, and returns whose tokens they mean.
func (s *Service) holder(ctx context.Context, c access.Caller, user string) (access.Person, string, error) {
	p, _, err := s.dir.Identify(ctx, c)
	if err != nil || user == "" || user == p.ID {
		return p, p.ID, err
	}
	return p, user, p.MayAdminister("see or revoke another person's tokens")
}

// ListTokens is the function list-tokens.
func ListTokens() action.Function { return action.Bind(api.ListTokens, New, (*Service).listTokens) }

func (s *Service) listTokens(ctx context.Context, c access.Caller, in api.ListTokensInput) (reply api.ListTokensReply, err error) {
	_, user, err := s.holder(ctx, c, in.User)
	if err == nil {
		reply.Tokens, err = s.dir.Tokens(ctx, c.Workspace, user)
	}
	return reply, err
}

// RevokeToken is the function revoke-token.
func RevokeToken() action.Function { return action.Bind(api.RevokeToken, New, (*Service).revokeToken) }

func (s *Service) revokeToken(ctx context.Context, c access.Caller, in api.RevokeTokenInput) (api.Empty, error) {
	p, user, err := s.holder(ctx, c, in.User)
	if err != nil {
		return api.Empty{}, err
	}
	// The id is not quoted or audited until it is known to be one: it could be a pasted token.
	if found, err := s.dir.HasToken(ctx, c.Workspace, user, in.ID); err != nil || !found {
		return api.Empty{}, cmp.Or[error](err, api.Errorf(api.CodeNotFound, "There is no token with that id. The list of tokens has each one's id."))
	}
	row := p.Row(api.RevokeToken.Action)
	row.Subject = in.ID
	return api.Empty{}, s.env.Audit().Change(ctx, row, func() error { return s.dir.RevokeToken(ctx, c.Workspace, user, in.ID) })
}

// CreateSignInLink is the function create-sign-in-link.
func CreateSignInLink() action.Function {
	return action.Bind(api.CreateSignInLink, New, (*Service).createLink)
}

func (s *Service) createLink(ctx context.Context, c access.Caller, in api.CreateSignInLinkInput) (link api.Link, err error) {
	if err := access.CheckID("user", c.User); err != nil {
		return link, err
	}
	p, _, err := s.dir.Identify(ctx, c)
	if err != nil {
		return link, err
	}
	next, err := ownPath(s.env.BaseURL, in.Next)
	if err != nil {
		return link, err
	}
	err = s.env.Audit().Change(ctx, p.Row(api.CreateSignInLink.Action), func() error {
		code, err := s.dir.IssueLink(ctx, p, next)
		link = api.Link{URL: s.env.BaseURL + api.SignInLinkPath + "?code=" + string(code.Token), ExpiresAt: code.ExpiresAt}
		return err
	})
	return link, err
}

// ownPath returns next as a path of this Liaison, so that a link can lead
// nowhere else. Browsers read a backslash as a slash.
func ownPath(baseURL, next string) (string, error) {
	next = cmp.Or(strings.TrimPrefix(strings.TrimSpace(next), baseURL), api.ConsolePath)
	u, err := url.Parse(next)
	if err != nil || len(next) > maxURLBytes || next[0] != '/' || strings.HasPrefix(u.Path, "//") || u.Host != "" || strings.Contains(next, `\`) {
		return "", api.Errorf(api.CodeInvalid, `"next" must be a page of this Liaison, such as %s/approvals.`, api.ConsolePath)
	}
	return next, nil
}

// RedeemSignInLink is the function redeem-sign-in-link.
func RedeemSignInLink() action.Function {
	return action.Bind(api.RedeemSignInLink, New, (*Service).redeemLink)
}

func (s *Service) redeemLink(ctx context.Context, _ access.Caller, in api.RedeemSignInLinkInput) (session api.Session, err error) {
	p, next, err := s.dir.RedeemLink(ctx, in.Code)
	if err != nil {
		return session, err
	}
	row := p.Row(api.RedeemSignInLink.Action)
	row.Subject = access.NewTokenID()
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		session, err = s.dir.IssueSession(ctx, p, row.Subject)
		return err
	})
	session.Next = next
	return session, err
}
