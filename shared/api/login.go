package api

// Actions by which a member signs in to the console through the workspace's
// own OpenID Connect provider.
var (
	PutIdentityProvider = define[IdentityProvider, IdentityProviderReply](Action{
		Name: "put-identity-provider", Summary: "Let a workspace's members sign in through an OpenID Connect provider.",
		Caller: Host, Needs: Change | Seal | Egress,
	})
	RemoveIdentityProvider = define[Empty, Empty](Action{
		Name: "remove-identity-provider", Summary: "Stop signing members in through the workspace's provider.",
		Caller: Host, Needs: Change,
	})
	GetSignInOptions = define[WorkspaceInput, SignInOptions](Action{
		Name: "get-sign-in-options", Summary: "Say how a signed-out visitor can sign in to a workspace.",
		Method: "GET", Path: "/v1/sessions/options", Caller: Anyone, Needs: Identify,
	})
	StartOIDC = define[WorkspaceInput, OIDCAttempt](Action{
		Name: "start-oidc", Summary: "Begin a sign-in at the workspace's provider.",
		Method: "POST", Path: "/v1/sessions/oidc/start", Caller: Anyone, Needs: Identify,
	})
	FinishOIDC = define[FinishOIDCInput, Session](Action{
		Name: "finish-oidc", Summary: "Exchange the provider's code for a console sign-in.",
		Method: "POST", Path: "/v1/sessions/oidc/finish", Caller: Anyone, Needs: tokenNeeds | Unseal | Egress,
	})
)

// OIDCCallbackPath is where a provider sends the browser back to.
const OIDCCallbackPath = "/console/oidc/callback"

// IdentityProvider is a workspace's OpenID Connect provider, and Liaison's
// registration there.
type IdentityProvider struct {
	// Name labels the sign-in button; the issuer's host if left out.
	Name     string `json:"name,omitzero"`
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	// ClientSecret is left out for a public client.
	ClientSecret Secret `json:"client_secret,omitzero"`
	// MemberClaim names the claim of the ID token that holds the member's id,
	// such as sub or oid. If left out, members are found by verified email.
	MemberClaim string `json:"member_claim,omitzero"`
}

// IdentityProviderReply says what to register at the provider.
type IdentityProviderReply struct {
	RedirectURI string `json:"redirect_uri"`
}

// WorkspaceInput names the workspace of a visitor who has no token yet.
type WorkspaceInput struct {
	Workspace string `json:"workspace"`
}

// SignInOptions are the ways into a workspace. One that does not exist has none.
type SignInOptions struct {
	// SignInURL is the host's own sign-in page.
	SignInURL string `json:"sign_in_url,omitzero"`
	// Provider is the name of the OpenID Connect provider.
	Provider string `json:"provider,omitzero"`
}

// OIDCAttempt is a sign-in under way.
type OIDCAttempt struct {
	// URL is the provider's page.
	URL string `json:"url"`
	// Verifier stays in the browser that began the attempt. Only its holder can finish.
	Verifier Secret `json:"verifier"`
}

// FinishOIDCInput is what the provider sent back, and the attempt's verifier.
type FinishOIDCInput struct {
	Workspace string `json:"workspace"`
	Verifier  Secret `json:"verifier"`
	State     string `json:"state"`
	Code      Secret `json:"code"`
}
