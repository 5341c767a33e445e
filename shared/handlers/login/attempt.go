package login

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/records/access"
)

// derive gives an attempt's state or nonce. Both follow from the PKCE verifier,
// which only the browser holds, so an attempt needs no row and a signed-out
// visitor writes nothing. Both are bound to the workspace and its provider.
func derive(what string, verifier api.Secret, workspace string, p provider) string {
	mac := hmac.New(sha256.New, []byte(verifier))
	mac.Write([]byte(store.Path(what, workspace, p.Endpoints.IssuerURL)))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// StartOIDC returns the provider's page, and the verifier that finishes there.
func (s *Service) StartOIDC(ctx context.Context, _ access.Caller, in api.WorkspaceInput) (api.OIDCAttempt, error) {
	p, err := s.provider(ctx, in.Workspace)
	if err != nil {
		return api.OIDCAttempt{}, err
	}
	verifier := api.Secret(oauth2.GenerateVerifier())
	config := p.config(s.env.BaseURL, "")
	page := config.AuthCodeURL(derive("state", verifier, in.Workspace, p),
		oidc.Nonce(derive("nonce", verifier, in.Workspace, p)), oauth2.S256ChallengeOption(string(verifier)))
	return api.OIDCAttempt{URL: page, Verifier: verifier}, nil
}

// FinishOIDC signs in the member whom the provider vouches for.
func (s *Service) FinishOIDC(ctx context.Context, _ access.Caller, in api.FinishOIDCInput) (session api.Session, err error) {
	p, err := s.provider(ctx, in.Workspace)
	if err != nil {
		return session, err
	}
	if !hmac.Equal([]byte(in.State), []byte(derive("state", in.Verifier, in.Workspace, p))) {
		return session, refusal("That sign-in began in another browser or another tab. Try again.")
	}
	id, err := s.member(ctx, p, in)
	if err != nil {
		return session, err
	}
	person, _, err := s.env.Directory().Person(ctx, in.Workspace, id)
	if err != nil {
		if api.CodeOf(err) == api.CodeUnavailable {
			return session, err
		}
		return session, errStranger
	}
	row := person.Row(api.FinishOIDC.Action)
	row.Token = access.NewTokenID()
	err = s.log.Change(ctx, row, func() (err error) {
		session, err = s.env.Directory().IssueSession(ctx, person, row.Token)
		return err
	})
	return session, err
}

func refusal(message string) *api.Error { return api.Errorf(api.CodeUnauthenticated, "%s", message) }

var errStranger = refusal("You signed in at the provider, but that account is not a member of this workspace. Ask an admin to add you.")

// member exchanges the code, and returns the id of the member that it proves.
func (s *Service) member(ctx context.Context, p provider, in api.FinishOIDCInput) (string, error) {
	var secret []byte
	if p.Secret != nil {
		var err error
		if secret, err = s.env.Vault.Open(ctx, p.binding(in.Workspace), p.Secret); err != nil {
			return "", err
		}
	}
	ctx, cancel := s.guarded(ctx)
	defer cancel()
	config := p.config(s.env.BaseURL, string(secret))
	tokens, err := config.Exchange(ctx, string(in.Code), oauth2.VerifierOption(string(in.Verifier)))
	if err != nil {
		return "", failure(err, refusal("The provider did not accept that sign-in. Try again; if it keeps failing, its client ID or secret is wrong."))
	}
	remote := p.Endpoints.NewProvider(ctx)
	raw, _ := tokens.Extra("id_token").(string)
	identity, err := remote.VerifierContext(ctx, &oidc.Config{ClientID: p.ClientID, Now: s.env.Now}).Verify(ctx, raw)
	if err != nil || identity.Nonce != derive("nonce", in.Verifier, in.Workspace, p) {
		return "", refusal("The provider's ID token could not be verified, so you are not signed in.")
	}
	if p.MemberClaim != "" {
		return claim(identity, p.MemberClaim)
	}
	email, err := verifiedEmail(ctx, remote, identity, tokens)
	if err != nil {
		return "", err
	}
	members, err := s.env.Directory().MembersByEmail(ctx, in.Workspace, email)
	switch {
	case err != nil:
		return "", err
	case len(members) == 0:
		return "", errStranger
	case len(members) > 1:
		return "", refusal("Several members have your email address, so Liaison cannot tell which you are. Use a sign-in link.")
	}
	return members[0].ID, nil
}

func claim(identity *oidc.IDToken, name string) (string, error) {
	var claims map[string]any // the name is the host's choice
	if identity.Claims(&claims) == nil {
		if id, _ := claims[name].(string); id != "" {
			return id, nil
		}
	}
	return "", api.Errorf(api.CodeUnauthenticated, "The provider's ID token has no %q claim, which this workspace finds its members by.", name)
}

// verifiedEmail never trusts an address that the provider has not verified: at
// some providers, anyone can give their account another person's.
func verifiedEmail(ctx context.Context, remote *oidc.Provider, identity *oidc.IDToken, tokens *oauth2.Token) (string, error) {
	var claims struct {
		Email string `json:"email"`
		// Verified is a boolean, or at Cognito sometimes a string.
		Verified any `json:"email_verified"`
	}
	if identity.Claims(&claims) == nil && claims.Email != "" && (claims.Verified == true || claims.Verified == "true") {
		return claims.Email, nil
	}
	// A provider may keep these claims out of the ID token and give them only here.
	if claims.Verified == nil {
		info, err := remote.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil && info.Subject == identity.Subject && info.Email != "" && info.EmailVerified {
			return info.Email, nil
		}
	}
	return "", refusal("The provider did not confirm your email address, so Liaison cannot tell which member you are.")
}
