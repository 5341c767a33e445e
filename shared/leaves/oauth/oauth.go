// Package oauth speaks OAuth to an app's authorization server: discovery,
// registration, the sign-in window, tokens and revocation. It keeps no state,
// so each step can run in another process; package signin stores what it returns.
//
// Its errors are fit to show. Of what a server says they repeat only addresses
// and the error codes that the RFCs define.
package oauth

import (
	"net/http"
	"time"

	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/secret"
)

// maxReply is ample for metadata and tokens, and keeps what is stored of them
// within one item.
const maxReply = 64 << 10

// Agent makes the requests, all of them through the address guard.
type Agent struct {
	Guard *egress.Guard
	Now   func() time.Time
}

// poster is for requests that carry a credential. They are sent once, because
// a refresh token that arrives twice can cost the whole grant.
func (a Agent) poster() *http.Client {
	return a.Guard.Client(egress.Policy{Once: true, MaxBytes: maxReply})
}

// Server is an authorization server, as it serves one app.
type Server struct {
	// Issuer is empty where the endpoints were typed without one.
	Issuer       string `json:"issuer,omitzero"`
	AuthorizeURL string `json:"authorize_url,omitzero"`
	TokenURL     string `json:"token_url"`
	RegisterURL  string `json:"register_url,omitzero"`
	RevokeURL    string `json:"revoke_url,omitzero"`
	// Resource is the app as its own metadata spells it, or empty to send none.
	Resource string `json:"resource,omitzero"`
	// SendsIssuer says that a return from the window without iss is forged.
	SendsIssuer bool `json:"sends_issuer,omitzero"`

	// The rest matters only until a sign-in has started, and is not stored.

	// Scopes are those that the app's metadata lists.
	Scopes      []string `json:"-"`
	AuthMethods []string `json:"-"`
	// TakesDocuments says that a client ID may be a metadata document's address.
	TakesDocuments bool `json:"-"`
	// Offline says that the server knows the scope offline_access.
	Offline bool `json:"-"`
	// Guessed says that nothing was published, and that the endpoints are the
	// defaults of MCP's revision 2025-03-26.
	Guessed bool `json:"-"`
}

// String names the server in a message, by where its tokens come from.
func (s Server) String() string { return show(s.TokenURL) }

// Same reports whether a credential meant for s may be sent to other.
func (s Server) Same(other Server) bool {
	return s.Issuer == other.Issuer && s.TokenURL == other.TokenURL
}

// Client is Liaison's identity at one Server.
type Client struct {
	ID         string       `json:"id"`
	Secret     secret.Value `json:"secret,omitzero"`
	PrivateKey secret.Value `json:"private_key,omitzero"`
	// SecretInBody chooses client_secret_post over client_secret_basic.
	SecretInBody bool   `json:"secret_in_body,omitzero"`
	KeyID        string `json:"key_id,omitzero"`
	Audience     string `json:"audience,omitzero"`
	// Expires is when a registered client's secret ends, if it does.
	Expires time.Time `json:"expires,omitzero"`
}

// Confidential reports whether the client has a secret or a key.
func (c Client) Confidential() bool { return !c.Secret.IsZero() || !c.PrivateKey.IsZero() }

// Tokens is what a token endpoint gave.
type Tokens struct {
	Access  secret.Value `json:"access"`
	Refresh secret.Value `json:"refresh,omitzero"`
	// Lifetime is zero if the server did not say.
	Lifetime time.Duration `json:"-"`
}
