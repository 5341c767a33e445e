package api

// Actions of an app's OAuth sign-in.
var (
	StartSignIn = define[HandleInput, Link](Action{
		Name: "start-sign-in", Summary: "Get the address of the app's own sign-in window.",
		Method: "POST", Path: "/v1/connections/{handle}/sign-in", Caller: Manager, Needs: ReachApp,
	})
	OAuthCallback = defineRaw(Action{
		Name: "oauth-callback", Summary: "Finish a sign-in when the app sends the browser back.",
		Method: "GET", Path: "/oauth/callback", Caller: Anyone, Needs: ReachApp | EndApprovals | CallAPI,
	})
)

// OAuthSettings is what discovery cannot find out about an app's OAuth.
type OAuthSettings struct {
	ClientID     string `json:"client_id,omitzero"`
	ClientSecret Secret `json:"client_secret,omitzero"`
	// EachPerson has each person sign in with their own account.
	EachPerson bool `json:"each_person,omitzero"`
}
