package api

import "time"

// Actions on Liaison's own credentials.
var (
	CreateToken = define[CreateTokenInput, CreateTokenReply](Action{
		Name: "create-token", Summary: "Create a token for the caller. It is shown once.",
		Method: "POST", Path: "/v1/tokens", Caller: Manager, Needs: tokenNeeds,
	})
	ListTokens = define[ListTokensInput, ListTokensReply](Action{
		Name: "list-tokens", Summary: "List a person's tokens, without their values.",
		Method: "GET", Path: "/v1/tokens", Caller: Manager, Needs: Identify,
	})
	RevokeToken = define[RevokeTokenInput, Empty](Action{
		Name: "revoke-token", Summary: "Revoke a token, or end a console sign-in.",
		Method: "DELETE", Path: "/v1/tokens/{id}", Caller: Manager, Needs: tokenNeeds,
	})
	CreateSignInLink = define[CreateSignInLinkInput, Link](Action{
		Name: "create-sign-in-link", Summary: "Create a one-use link that opens the console as the person.",
		Caller: Host, Needs: tokenNeeds,
	})
	RedeemSignInLink = define[RedeemSignInLinkInput, Session](Action{
		Name: "redeem-sign-in-link", Summary: "Exchange a sign-in link's code for a console sign-in.",
		Method: "POST", Path: "/v1/sessions", Caller: Anyone, Needs: tokenNeeds,
	})
)

const tokenNeeds = Identify | WriteSecrets | WriteAudit

// TokenScope bounds what a token can do.
type TokenScope string

// The token scopes. An assistant token can never decide or manage.
const (
	TokenAssistant TokenScope = "assistant"
	TokenManage    TokenScope = "manage"
)

// Values lists the token scopes.
func (TokenScope) Values() []string { return []string{"assistant", "manage"} }

// CreateTokenInput describes a new token.
type CreateTokenInput struct {
	Name  string     `json:"name,omitzero"`
	Scope TokenScope `json:"scope"`
	// ExpiresInDays is from 1 to 365; 90 if left out.
	ExpiresInDays int `json:"expires_in_days,omitzero"`
}

// TokenInfo describes a token without its value.
type TokenInfo struct {
	ID        string     `json:"id"`
	Name      string     `json:"name"`
	Scope     TokenScope `json:"scope"`
	User      string     `json:"user"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt time.Time  `json:"expires_at"`
}

// CreateTokenReply holds the only copy of the token.
type CreateTokenReply struct {
	Token Secret `json:"token"`
	TokenInfo
}

// ListTokensInput chooses whose tokens to list.
type ListTokensInput struct {
	// User is the caller if left out. Only an admin may name another.
	User string `json:"user,omitzero"`
}

// ListTokensReply is a person's live tokens, oldest first.
type ListTokensReply struct {
	Tokens []TokenInfo `json:"tokens"`
}

// RevokeTokenInput names a token.
type RevokeTokenInput struct {
	ID string `json:"id"`
	// User is the caller if left out. Only an admin may name another.
	User string `json:"user,omitzero"`
}

// CreateSignInLinkInput says where the link leads.
type CreateSignInLinkInput struct {
	// Next is a path of this Liaison, or a full address of one of its pages.
	Next string `json:"next,omitzero"`
}

// Link is an address for a browser to open.
type Link struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// RedeemSignInLinkInput is the code in a sign-in link's query.
type RedeemSignInLinkInput struct {
	Code Secret `json:"code"`
}

// Session is a console sign-in. Its token works as a manage token.
type Session struct {
	Token     Secret    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
	// Next is the path to open now.
	Next string `json:"next"`
}
