package oauth

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
)

// Bounds on the settings. The options travel with the connection on every call.
const (
	maxOptionsBytes = 8 << 10
	maxSecretBytes  = 16 << 10
)

// reserved are the parameters that make a flow safe, which no setting overrides.
var reserved = []string{
	"client_id", "client_secret", "client_assertion", "client_assertion_type", "grant_type", "response_type",
	"response_mode", "redirect_uri", "scope", "state", "code_challenge", "code_challenge_method", "request", "request_uri",
}

// Tidy returns settings as they were meant, however they were pasted, or says
// what is wrong with them.
func Tidy(s api.OAuthSettings) (api.OAuthSettings, error) {
	for _, field := range []*string{
		&s.ClientID, (*string)(&s.ClientSecret), (*string)(&s.PrivateKey), &s.KeyID, &s.AssertionAudience,
		&s.ClientMetadataURL, &s.Issuer, &s.AuthorizeURL, &s.TokenURL, &s.RevokeURL,
	} {
		*field = strings.TrimFunc(*field, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	}
	if s.Grant == "" {
		s.Grant = api.GrantAuthorizationCode
	}
	scopes := strings.Fields(strings.Join(s.Scopes, " "))
	s.Scopes = Union(scopes)
	if options, err := json.Marshal(s.OAuthOptions); err != nil || len(options) > maxOptionsBytes || len(scopes) > maxScopes || len(s.ClientSecret)+len(s.PrivateKey) > maxSecretBytes {
		return s, api.Errorf(api.CodeTooLarge, "The OAuth settings are over their limits: 8 KiB of options, %d scopes, and 16 KiB for a secret or a key.", maxScopes)
	}
	if problem := conflict(s); problem != "" {
		return s, api.Errorf(api.CodeInvalid, "In the OAuth settings, %s.", problem)
	}
	if s.PrivateKey != "" {
		_, _, err := parseKey([]byte(s.PrivateKey))
		return s, err
	}
	return s, nil
}

func conflict(s api.OAuthSettings) string {
	for name := range s.Params {
		if slices.Contains(reserved, name) {
			return "params cannot set " + name + ", which Liaison sets itself"
		}
	}
	machine := s.Grant == api.GrantClientCredentials
	switch {
	case !machine && s.Grant != api.GrantAuthorizationCode:
		return "grant must be authorization_code or client_credentials"
	case s.ClientSecret != "" && s.PrivateKey != "":
		return "give client_secret or private_key, not both"
	case s.ClientID == "" && (s.ClientSecret != "" || s.PrivateKey != "" || s.TokenURL != "" || machine):
		return "client_id is missing: a secret, a key, token_url and client_credentials each need one"
	case machine && s.EachPerson:
		return "each_person cannot go with client_credentials, where nobody signs in"
	case s.TokenURL == "" && (s.AuthorizeURL != "" || s.RevokeURL != ""):
		return "token_url is missing beside the other endpoints"
	case s.TokenURL != "" && s.AuthorizeURL == "" && !machine:
		return "authorize_url is missing: give it, or set grant to client_credentials"
	case s.ClientMetadataURL != "" && !strings.HasPrefix(s.ClientMetadataURL, "https://"):
		return "client_metadata_url must start with https://"
	}
	return ""
}
