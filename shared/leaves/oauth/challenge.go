package oauth

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// maxScopes keeps the address of a sign-in window short enough to open, however
// many scopes an app has asked for over time.
const maxScopes = 200

// Challenge is what an app's 401 or 403 says about signing in.
type Challenge struct {
	MetadataURL string   `json:"metadata_url,omitzero"`
	Scopes      []string `json:"scopes,omitzero"`
	// InsufficientScope says that the token is good but needs Scopes as well.
	InsufficientScope bool `json:"-"`
}

// ReadChallenge returns a reply's bearer challenge. One that is missing or
// malformed is empty, which leaves discovery to the well-known addresses.
func ReadChallenge(h http.Header) Challenge {
	challenges, _ := oauthex.ParseWWWAuthenticate(h.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return Challenge{
				MetadataURL:       c.Params["resource_metadata"],
				Scopes:            Union(strings.Fields(c.Params["scope"])),
				InsufficientScope: c.Params["error"] == "insufficient_scope",
			}
		}
	}
	return Challenge{}
}

// Union joins lists of scopes, in order and without repeats.
func Union(lists ...[]string) []string {
	var all []string
	for _, scope := range slices.Concat(lists...) {
		if len(all) < maxScopes && scope != "" && !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}

// Then is c followed by a later challenge: the later address, and the scopes of both.
func (c Challenge) Then(later Challenge) Challenge {
	return Challenge{MetadataURL: cmp.Or(later.MetadataURL, c.MetadataURL), Scopes: Union(c.Scopes, later.Scopes)}
}
