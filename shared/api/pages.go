package api

import (
	"net/url"
	"strings"
)

// Console serves the web console. It is only a client of the HTTP API.
var Console = defineRaw(Action{
	Name: "console", Summary: "Serve the web console.",
	Path: "/console/{proxy+}", Also: []string{"/", ConsolePath}, Caller: Anyone, Needs: CallAPI,
})

// The console's pages that other parts of Liaison link to.
const (
	ConsolePath = "/console"
	// SignInLinkPath takes a sign-in link's code as the query value "code".
	SignInLinkPath = "/console/enter"
)

// SessionCookie names the cookie that holds a console sign-in's token. Over
// https its prefix stops a sibling host from planting one.
func SessionCookie(baseURL string) string {
	if strings.HasPrefix(baseURL, "https://") {
		return "__Host-liaison"
	}
	return "liaison"
}

// ApprovalURL is the page of an approval. Like every link but a sign-in link it
// holds no credential; the workspace says where to send a signed-out visitor.
func ApprovalURL(baseURL, workspace, id string) string {
	return page(baseURL, workspace, "/approvals/"+id)
}

// ConnectionURL is the page of a connection, where a person can sign in to it.
func ConnectionURL(baseURL, workspace, handle string) string {
	return page(baseURL, workspace, "/connections/"+handle)
}

func page(baseURL, workspace, path string) string {
	return baseURL + ConsolePath + path + "?workspace=" + url.QueryEscape(workspace)
}
