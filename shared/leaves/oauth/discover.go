package oauth

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
)

// Discover finds the authorization server of the MCP app at address. Options
// that name an issuer or endpoints take the place of what the app publishes.
func (a Agent) Discover(ctx context.Context, address *url.URL, c Challenge, o api.OAuthOptions) (Server, error) {
	s, err := a.discover(ctx, address, c, o)
	if err != nil {
		return Server{}, api.Errorf(api.CodeOf(err), "%s", hide(err.Error(), address))
	}
	return s, nil
}

func (a Agent) discover(ctx context.Context, address *url.URL, c Challenge, o api.OAuthOptions) (Server, error) {
	app := &oauthex.ProtectedResourceMetadata{Resource: canonical(address)}
	var err error
	if o.TokenURL == "" {
		if app, err = a.resourceMetadata(ctx, address, c); err != nil {
			return Server{}, err
		}
	}
	if o.Issuer == "" && len(app.AuthorizationServers) > 0 {
		o.Issuer = app.AuthorizationServers[0]
	}
	var s Server
	if o.Issuer != "" || o.TokenURL != "" {
		s, err = a.Locate(ctx, o)
	} else {
		s, err = a.ownServer(ctx, egress.Origin(address))
	}
	s.Scopes = app.ScopesSupported
	if !o.OmitResource {
		s.Resource = app.Resource
	}
	return s, err
}

// Locate returns the server that the options name, by endpoints or by issuer.
func (a Agent) Locate(ctx context.Context, o api.OAuthOptions) (Server, error) {
	if o.TokenURL != "" {
		return a.vet(ctx, Server{Issuer: o.Issuer, AuthorizeURL: o.AuthorizeURL, TokenURL: o.TokenURL, RevokeURL: o.RevokeURL})
	}
	s, found, err := a.serverMetadata(ctx, o.Issuer)
	if err == nil && !found {
		err = api.Errorf(api.CodeAppError, "The sign-in server %s publishes no OAuth metadata. Give its authorize_url and token_url in the connection's OAuth settings.", show(o.Issuer))
	}
	return s, err
}

// ownServer follows revision 2025-03-26, in which an app is its own
// authorization server and need not publish anything.
func (a Agent) ownServer(ctx context.Context, origin string) (Server, error) {
	s, found, err := a.serverMetadata(ctx, origin)
	if found || err != nil {
		return s, err
	}
	return Server{Issuer: origin, AuthorizeURL: origin + "/authorize", TokenURL: origin + "/token", RegisterURL: origin + "/register", Guessed: true}, nil
}

// canonical names an app that does not name itself. The name is shown in the
// address of the sign-in window, so it must leave out a key.
func canonical(address *url.URL) string {
	bare := *address
	bare.RawQuery = ""
	if len(egress.Secrets(&bare)) > 0 {
		return egress.Origin(address)
	}
	return bare.String()
}

func (a Agent) resourceMetadata(ctx context.Context, address *url.URL, c Challenge) (*oauthex.ProtectedResourceMetadata, error) {
	root := egress.Origin(address) + "/.well-known/oauth-protected-resource"
	places := []string{c.MetadataURL, root + strings.TrimSuffix(address.EscapedPath(), "/"), root}
	m, err := fetchFirst(ctx, a, places, func(m *oauthex.ProtectedResourceMetadata) bool { return m.Resource != "" })
	switch {
	case err != nil:
		return nil, err
	case m == nil:
		return &oauthex.ProtectedResourceMetadata{Resource: canonical(address)}, nil
	case !covers(m.Resource, address):
		// Otherwise an app could have a token for another app sent to itself.
		return nil, api.Errorf(api.CodeAppError, "The app is at %s, but its sign-in metadata is for %s. Liaison does not sign in when they differ. If you trust the second address, connect to that.",
			egress.Mask(address), show(m.Resource))
	}
	return m, nil
}

// covers reports whether address is the resource or lies under it.
func covers(resource string, address *url.URL) bool {
	r, err := url.Parse(resource)
	return err == nil && r.Fragment == "" && egress.SameOrigin(r, address) &&
		strings.HasPrefix(address.Path+"/", strings.TrimSuffix(r.Path, "/")+"/")
}

func (a Agent) serverMetadata(ctx context.Context, issuer string) (s Server, found bool, err error) {
	u, err := a.parse(ctx, "issuer", issuer)
	if err != nil {
		return Server{}, false, err
	}
	origin, path := egress.Origin(u), strings.TrimSuffix(u.EscapedPath(), "/")
	m, err := fetchFirst(ctx, a, []string{
		origin + "/.well-known/oauth-authorization-server" + path,
		origin + "/.well-known/openid-configuration" + path,
		origin + path + "/.well-known/openid-configuration",
	}, func(m *oauthex.AuthServerMeta) bool { return m.TokenEndpoint != "" })
	if m == nil {
		return Server{}, false, err
	}
	// Both spellings lead to the same metadata, so a final slash cannot mislead.
	if strings.TrimSuffix(m.Issuer, "/") != strings.TrimSuffix(issuer, "/") {
		return Server{}, true, api.Errorf(api.CodeAppError, "The sign-in server should be %s, but its metadata names the issuer %s. Liaison does not sign in when they differ. If you trust the second, give it as the issuer in the connection's OAuth settings.",
			show(issuer), show(m.Issuer))
	}
	s, err = a.vet(ctx, Server{
		Issuer: m.Issuer, AuthorizeURL: m.AuthorizationEndpoint, TokenURL: m.TokenEndpoint,
		RegisterURL: m.RegistrationEndpoint, RevokeURL: m.RevocationEndpoint,
		SendsIssuer: m.AuthorizationResponseIssParameterSupported, AuthMethods: m.TokenEndpointAuthMethodsSupported,
		TakesDocuments: m.ClientIDMetadataDocumentSupported, Offline: slices.Contains(m.ScopesSupported, offlineAccess),
	})
	return s, true, err
}

// vet puts each endpoint to the guard. For the window's address this is the
// only check, since it is the person's browser that goes there.
func (a Agent) vet(ctx context.Context, s Server) (Server, error) {
	for _, endpoint := range []struct {
		name    string
		address *string
	}{{"authorization endpoint", &s.AuthorizeURL}, {"token endpoint", &s.TokenURL}, {"registration endpoint", &s.RegisterURL}, {"revocation endpoint", &s.RevokeURL}} {
		if *endpoint.address == "" {
			continue
		}
		u, err := a.parse(ctx, endpoint.name, *endpoint.address)
		if err != nil {
			return Server{}, err
		}
		*endpoint.address = u.String()
	}
	return s, nil
}

func (a Agent) parse(ctx context.Context, name, address string) (*url.URL, error) {
	u, err := a.Guard.Parse(ctx, address)
	if err != nil {
		return nil, api.Errorf(api.CodeOf(err), "The sign-in's %s cannot be used. %v", name, err)
	}
	return u, nil
}

// fetchFirst returns the first usable document, or nil if there is none. Many
// servers answer an unknown path with a page or an error of their own, so those
// count as absent; a 5xx is reported only if no later place has the document.
func fetchFirst[T any](ctx context.Context, a Agent, places []string, usable func(*T) bool) (*T, error) {
	var outage error
	for i, place := range places {
		if place == "" || slices.Contains(places[:i], place) {
			continue
		}
		status, body, err := a.get(ctx, place)
		if err != nil {
			return nil, err
		}
		if doc := new(T); status == http.StatusOK && json.Unmarshal(body, doc) == nil && usable(doc) {
			return doc, nil
		}
		if transient(status) {
			outage = cmp.Or[error](outage, api.Errorf(api.CodeAppError, "The app's sign-in metadata could not be read: its server answered HTTP %d. Try again in a moment.", status))
		}
	}
	return nil, outage
}

func transient(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

func (a Agent) get(ctx context.Context, address string) (status int, body []byte, err error) {
	u, err := a.parse(ctx, "metadata address", address)
	if err != nil {
		return 0, nil, err
	}
	req := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Accept": {"application/json"}}}
	resp, err := a.Guard.Client(egress.Policy{MaxBytes: maxReply, Redirects: egress.Anywhere}).Do(req.WithContext(ctx))
	if err != nil {
		return 0, nil, egress.Explain(err).API()
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	if err != nil && egress.Explain(err).Reason != egress.TooLarge {
		return 0, nil, egress.Explain(err).API()
	}
	return resp.StatusCode, body, nil
}

// hide masks the app's key in text, since its metadata may repeat it.
func hide(text string, address *url.URL) string {
	for _, key := range egress.Secrets(address) {
		text = strings.NewReplacer(key, egress.Masked, url.PathEscape(key), egress.Masked).Replace(text)
	}
	return text
}

// show renders an address that a server supplied, so that it cannot carry prose
// into a message. Its path stays, as a tenant id is often the difference.
func show(address string) string {
	const longest = 200
	u, err := egress.Normalize(address)
	if err != nil || len(address) > longest {
		return "(not a usable address)"
	}
	return egress.Origin(u) + u.EscapedPath()
}
