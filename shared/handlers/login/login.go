// Package login signs members in to the console through their workspace's
// OpenID Connect provider. It never creates a member: the provider says who is
// at the browser, and the host's list says whether they belong.
package login

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/audit"
)

// Functions lists this package's functions.
func Functions() []action.Function {
	return []action.Function{PutIdentityProvider(), RemoveIdentityProvider(), GetSignInOptions(), StartOIDC(), FinishOIDC()}
}

// PutIdentityProvider is the function put-identity-provider.
func PutIdentityProvider() action.Function {
	return action.Bind(api.PutIdentityProvider, New, (*Service).PutIdentityProvider)
}

// RemoveIdentityProvider is the function remove-identity-provider.
func RemoveIdentityProvider() action.Function {
	return action.Bind(api.RemoveIdentityProvider, New, (*Service).RemoveIdentityProvider)
}

// GetSignInOptions is the function get-sign-in-options.
func GetSignInOptions() action.Function {
	return action.Bind(api.GetSignInOptions, New, (*Service).GetSignInOptions)
}

// StartOIDC is the function start-oidc.
func StartOIDC() action.Function { return action.Bind(api.StartOIDC, New, (*Service).StartOIDC) }

// FinishOIDC is the function finish-oidc.
func FinishOIDC() action.Function { return action.Bind(api.FinishOIDC, New, (*Service).FinishOIDC) }

// Service answers this package's actions.
type Service struct {
	env action.Env
	log *audit.Log
}

// New returns the service.
func New(env action.Env) *Service { return &Service{env, env.Audit()} }

// provider is a workspace's row. It holds what discovery found, so that a
// signed-out visitor cannot make Liaison send a request just by starting.
type provider struct {
	Name        string `json:"name"`
	ClientID    string `json:"client_id"`
	MemberClaim string `json:"member_claim,omitzero"`
	// Secret is the sealed client secret, if the client has one.
	Secret    []byte              `json:"secret,omitzero"`
	Endpoints oidc.ProviderConfig `json:"endpoints"`
	// AuthMethods is how the provider says that a client may prove itself.
	AuthMethods []string `json:"auth_methods,omitzero"`
}

func providerKey(workspace string) store.Key {
	return store.In(store.Secrets, workspace, "identity-provider")
}

func (p provider) binding(workspace string) vault.Binding {
	return vault.Binding{Workspace: workspace, Origin: p.Endpoints.TokenURL, Purpose: "identity-provider"}
}

// config picks one way to send the secret. Left to find out, x/oauth2 would
// post a one-use code twice.
func (p provider) config(baseURL, secret string) oauth2.Config {
	style := oauth2.AuthStyleInHeader
	if secret == "" || len(p.AuthMethods) > 0 && !slices.Contains(p.AuthMethods, "client_secret_basic") {
		style = oauth2.AuthStyleInParams
	}
	return oauth2.Config{
		ClientID: p.ClientID, ClientSecret: secret, RedirectURL: baseURL + api.OIDCCallbackPath,
		Endpoint: oauth2.Endpoint{AuthURL: p.Endpoints.AuthURL, TokenURL: p.Endpoints.TokenURL, AuthStyle: style},
		Scopes:   []string{oidc.ScopeOpenID, "email", "profile"},
	}
}

// guarded makes the libraries' requests go through the address guard, and end
// in time for the caller to be told.
func (s *Service) guarded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(ctx, s.client()), api.CallTimeout)
}

func (s *Service) client() *http.Client { return s.env.Egress.Client(egress.Policy{}) }

// PutIdentityProvider reads the provider's discovery document, and stores
// nothing unless it and every address in it can be used.
func (s *Service) PutIdentityProvider(ctx context.Context, c access.Caller, in api.IdentityProvider) (api.IdentityProviderReply, error) {
	var none api.IdentityProviderReply
	if _, err := s.env.Directory().Workspace(ctx, c.Workspace); err != nil {
		return none, err
	}
	p, err := s.discover(ctx, strings.TrimSpace(in.Issuer))
	if err != nil {
		return none, err
	}
	p.Name = cmp.Or(strings.TrimSpace(in.Name), p.Name)
	p.ClientID, p.MemberClaim = strings.TrimSpace(in.ClientID), strings.TrimSpace(in.MemberClaim)
	secret := strings.TrimSpace(string(in.ClientSecret))
	const maxText = 1 << 10
	if p.ClientID == "" || max(len(p.Name), len(p.ClientID), len(p.MemberClaim), len(secret)) > maxText {
		return none, api.Errorf(api.CodeInvalid, "Give a client_id, and at most %d bytes in each field.", maxText)
	}
	if secret != "" {
		if p.Secret, err = s.env.Vault.Seal(ctx, p.binding(c.Workspace), []byte(secret)); err != nil {
			return none, err
		}
	}
	row := audit.Row{Workspace: c.Workspace, Action: api.PutIdentityProvider.Name, Detail: "issuer=" + p.Endpoints.IssuerURL}
	err = s.log.Change(ctx, row, func() error { return store.Save(ctx, s.env.Store, providerKey(c.Workspace), p, store.Always) })
	return api.IdentityProviderReply{RedirectURI: s.env.BaseURL + api.OIDCCallbackPath}, err
}

func (s *Service) discover(ctx context.Context, issuer string) (p provider, err error) {
	ctx, cancel := s.guarded(ctx)
	defer cancel()
	address, err := s.env.Egress.Parse(ctx, issuer)
	if err != nil {
		return p, err
	}
	found, err := oidc.NewProvider(ctx, issuer)
	var methods struct {
		Supported []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err != nil || found.Claims(&p.Endpoints) != nil || found.Claims(&methods) != nil {
		return p, failure(err, api.Errorf(api.CodeInvalid, "%s has no OpenID Connect discovery document for that issuer. "+
			"Give the issuer exactly as the provider's ID tokens spell it, with any final slash.", egress.Origin(address)))
	}
	p.Name, p.AuthMethods = address.Hostname(), methods.Supported
	// The browser goes to the first of these, where the guard does not follow it.
	for _, endpoint := range []string{p.Endpoints.AuthURL, p.Endpoints.TokenURL, p.Endpoints.JWKSURL} {
		if _, err := s.env.Egress.Parse(ctx, endpoint); err != nil {
			return p, api.Errorf(api.CodeOf(err), "The provider lists an endpoint that cannot be used. %s", api.AsError(err).Message)
		}
	}
	return p, nil
}

// failure explains a request that got no answer, and gives otherwise for one
// that got a wrong one. The libraries' own errors quote the provider's reply.
func failure(err error, otherwise *api.Error) error {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return egress.Explain(err).API()
	}
	return otherwise
}

// RemoveIdentityProvider leaves console sign-ins that have begun to run out.
func (s *Service) RemoveIdentityProvider(ctx context.Context, c access.Caller, _ api.Empty) (api.Empty, error) {
	if _, err := s.env.Directory().Workspace(ctx, c.Workspace); err != nil {
		return api.Empty{}, err
	}
	row := audit.Row{Workspace: c.Workspace, Action: api.RemoveIdentityProvider.Name}
	return api.Empty{}, s.log.Change(ctx, row, func() error { return s.env.Store.Delete(ctx, providerKey(c.Workspace), store.Always) })
}

// GetSignInOptions answers anyone, so it does not say whether the workspace exists.
func (s *Service) GetSignInOptions(ctx context.Context, _ access.Caller, in api.WorkspaceInput) (api.SignInOptions, error) {
	workspace, err := s.env.Directory().Workspace(ctx, in.Workspace)
	if api.CodeOf(err) == api.CodeNotFound {
		return api.SignInOptions{}, nil
	}
	if err != nil {
		return api.SignInOptions{}, err
	}
	p, err := s.provider(ctx, in.Workspace)
	if api.CodeOf(err) == api.CodeNotFound {
		err = nil
	}
	return api.SignInOptions{SignInURL: workspace.SignInURL, Provider: p.Name}, err
}

func (s *Service) provider(ctx context.Context, workspace string) (provider, error) {
	p, err := store.Load[provider](ctx, s.env.Store, providerKey(workspace))
	if errors.Is(err, store.ErrNotFound) {
		return p, api.Errorf(api.CodeNotFound, "That workspace does not sign in through an identity provider.")
	}
	return p, err
}
