package oauth

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// The ways in which a client shows its secret to a token endpoint.
const (
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
	methodNone  = "none"
)

// Metadata describes Liaison as a client, to a registration endpoint and in its
// client ID metadata document alike. It always gives Liaison's own name.
type Metadata struct {
	ClientID      string   `json:"client_id,omitzero"`
	Name          string   `json:"client_name"`
	RedirectURIs  []string `json:"redirect_uris"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
}

// Document is the client ID metadata document of the Liaison at baseURL.
func Document(baseURL string) Metadata {
	return Metadata{
		ClientID: baseURL + api.OAuthClientPath, Name: "Liaison", RedirectURIs: []string{baseURL + api.OAuthCallbackPath},
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, AuthMethod: methodNone,
	}
}

// method picks how to authenticate from what the server advertises. Liaison can
// keep a secret, so it prefers to have one. Basic is RFC 8414's default.
func (s Server) method() string {
	for _, m := range []string{methodBasic, methodPost, methodNone} {
		if slices.Contains(s.AuthMethods, m) {
			return m
		}
	}
	return methodBasic
}

// Preregistered is the client that an admin registered with s beforehand.
func Preregistered(s Server, o api.OAuthOptions, clientSecret, privateKey secret.Value) Client {
	return Client{
		ID: o.ClientID, Secret: clientSecret, PrivateKey: privateKey, KeyID: o.KeyID, Audience: o.AssertionAudience,
		SecretInBody: o.SecretInBody || s.method() == methodPost,
	}
}

// Register asks s for a client of its own for the Liaison at baseURL.
func (a Agent) Register(ctx context.Context, s Server, baseURL string) (Client, error) {
	doc := Document(baseURL)
	advice := "Create an OAuth client in the app with the redirect address " + doc.RedirectURIs[0] +
		", and give its client ID and secret in the connection's OAuth settings. A pasted token may also work."
	if s.RegisterURL == "" {
		return Client{}, api.Errorf(api.CodeNeedsSignIn, "This app does not let clients register themselves. %s", advice)
	}
	// OpenID servers accept an http redirect address only from a native client.
	kind := "web"
	if !strings.HasPrefix(baseURL, "https://") {
		kind = "native"
	}
	reply, err := oauthex.RegisterClient(ctx, s.RegisterURL, &oauthex.ClientRegistrationMetadata{
		ClientName: doc.Name, RedirectURIs: doc.RedirectURIs, GrantTypes: doc.GrantTypes, ResponseTypes: doc.ResponseTypes,
		TokenEndpointAuthMethod: s.method(), ApplicationType: kind,
	}, a.poster())
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return Client{}, egress.Explain(err).API()
	} else if err != nil {
		return Client{}, api.Errorf(api.CodeNeedsSignIn, "This app did not accept Liaison's registration. Some apps admit only clients that they have listed, and Liaison never poses as another: ask the app's maker to list it. Or: %s", advice)
	}
	method := reply.TokenEndpointAuthMethod
	if method == "" {
		method = s.method()
	}
	c := Client{ID: reply.ClientID, SecretInBody: method == methodPost}
	if method != methodNone {
		c.Secret, c.Expires = secret.New(reply.ClientSecret), reply.ClientSecretExpiresAt
	}
	return c, nil
}
