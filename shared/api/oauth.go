package api

// Actions of an app's OAuth sign-in.
var (
	StartSignIn = define[HandleInput, Link](Action{
		Name: "start-sign-in", Summary: "Get the address of the app's own sign-in window.",
		Method: "POST", Path: "/v1/connections/{handle}/sign-in", Caller: Manager, Needs: ReachApp,
	})
	SignOut = define[HandleInput, Empty](Action{
		Name: "sign-out", Summary: "Delete the caller's own sign-in to a connection where each person signs in.",
		Method: "DELETE", Path: "/v1/connections/{handle}/sign-in", Caller: Manager, Needs: Change | Unseal | Egress,
	})
	SetOAuth = define[SetOAuthInput, ConnectionReply](Action{
		Name: "set-oauth", Summary: "Replace a connection's OAuth settings.",
		Method: "POST", Path: "/v1/connections/{handle}/oauth", Caller: Manager, Needs: ReachApp,
	})
	OAuthCallback = defineRaw(Action{
		Name: "oauth-callback", Summary: "Finish a sign-in when the app sends the browser back.",
		Method: "GET", Path: OAuthCallbackPath, Also: []string{OAuthOpenPath}, Caller: Anyone, Needs: ReachApp | CallAPI,
	})
	OAuthClient = defineRaw(Action{
		Name: "oauth-client", Summary: "Serve Liaison's client ID metadata document.",
		Method: "GET", Path: OAuthClientPath, Caller: Anyone,
	})
)

// The paths that browsers and apps visit during a sign-in.
const (
	// OAuthCallbackPath, under Liaison's address, is the redirect address to
	// register with an app.
	OAuthCallbackPath = "/oauth/callback"
	// OAuthOpenPath takes the query value "state" of a started sign-in and leads
	// to the app's window. As a sign-in link's next, it makes one link do both.
	OAuthOpenPath   = "/oauth/open"
	OAuthClientPath = "/oauth/client.json"
)

// OAuthGrant is how a connection gets its tokens.
type OAuthGrant string

// The grants: a person signs in in the app's window, or the client signs in as itself.
const (
	GrantAuthorizationCode OAuthGrant = "authorization_code"
	GrantClientCredentials OAuthGrant = "client_credentials"
)

// Values lists the grants.
func (OAuthGrant) Values() []string { return []string{"authorization_code", "client_credentials"} }

// OAuthOptions is what discovery cannot find out about an app's OAuth, less the
// secrets. Most MCP apps need none of it.
type OAuthOptions struct {
	// Grant is authorization_code if left out.
	Grant OAuthGrant `json:"grant,omitzero"`
	// EachPerson has each person sign in with their own account.
	EachPerson bool `json:"each_person,omitzero"`
	// Scopes replaces the scopes that the app suggests.
	Scopes []string `json:"scopes,omitzero"`
	// Params are added to the address of the sign-in window, or with
	// client_credentials to the token request. An empty value removes a default.
	Params map[string]string `json:"params,omitzero"`
	// OmitResource leaves out the resource parameter, which some servers reject.
	OmitResource bool `json:"omit_resource,omitzero"`

	// ClientID is a client that was registered with the app beforehand.
	ClientID string `json:"client_id,omitzero"`
	// SecretInBody sends the client secret in the form, whatever the app advertises.
	SecretInBody bool `json:"secret_in_body,omitzero"`
	// KeyID and AssertionAudience go in the JWT that a private key signs. The
	// audience is the issuer if left out, or else the token address.
	KeyID             string `json:"key_id,omitzero"`
	AssertionAudience string `json:"assertion_audience,omitzero"`
	// ClientMetadataURL is a client ID metadata document to use in place of
	// Liaison's own, where the app takes such documents.
	ClientMetadataURL string `json:"client_metadata_url,omitzero"`
	// PreferRegistration registers a client even if the app says that it takes
	// metadata documents.
	PreferRegistration bool `json:"prefer_registration,omitzero"`

	// Issuer names the authorization server, whose metadata gives its endpoints.
	// An API needs this or TokenURL.
	Issuer string `json:"issuer,omitzero"`
	// With TokenURL, the endpoints are taken as typed and nothing is discovered.
	AuthorizeURL string `json:"authorize_url,omitzero"`
	TokenURL     string `json:"token_url,omitzero"`
	RevokeURL    string `json:"revoke_url,omitzero"`
}

// OAuthSettings is the options and the client's secret, if it has one.
type OAuthSettings struct {
	OAuthOptions
	ClientSecret Secret `json:"client_secret,omitzero"`
	// PrivateKey is an RSA, ECDSA or Ed25519 key in PEM, for private-key JWT.
	PrivateKey Secret `json:"private_key,omitzero"`
}

// SetOAuthInput is a connection's new settings, whole. A secret that is left
// out is kept as long as the client and its server stay the same; if either
// changes, or the grant or each_person does, the connection's sign-ins end.
type SetOAuthInput struct {
	Handle string `json:"handle"`
	OAuthSettings
}
