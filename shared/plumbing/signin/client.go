package signin

import (
	"context"
	"net/url"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/oauth"
	"github.com/liaison/liaison/shared/records/connection"
)

// identity is the client row: who Liaison is at one authorization server.
type identity struct {
	Server oauth.Server `json:"server"`
	// Client is an admin's or a registered one. It has no ID until there is one.
	Client oauth.Client `json:"client,omitzero"`
	// Challenge is the 401 that the app gave when it was connected.
	Challenge oauth.Challenge `json:"challenge,omitzero"`
}

func (s *Service) identity(ctx context.Context, c connection.Connection) (known identity, err error) {
	err = s.load(ctx, c, connection.SecretKey(c.Workspace, c.Handle, clientRow), &known)
	return known, err
}

func (s *Service) saveIdentity(ctx context.Context, c connection.Connection, known identity) error {
	return s.save(ctx, c, connection.SecretKey(c.Workspace, c.Handle, clientRow), known)
}

// latest is a grant's client, with its newest secret if an admin has replaced that.
func (known identity) latest(g grant) oauth.Client {
	if known.Client.ID == g.Client.ID && known.Server.Same(g.Server) {
		return known.Client
	}
	return g.Client
}

// dropClient forgets a registration that its server has forgotten, so that the
// next sign-in registers again.
func (s *Service) dropClient(ctx context.Context, c connection.Connection, refused oauth.Client) error {
	known, err := s.identity(ctx, c)
	if err != nil || known.Client.ID != refused.ID {
		return err
	}
	known.Client = oauth.Client{}
	return s.saveIdentity(ctx, c, known)
}

// discover finds a connection's authorization server as it is today.
func (s *Service) discover(ctx context.Context, c connection.Connection, address *url.URL, challenge oauth.Challenge, o api.OAuthOptions) (oauth.Server, error) {
	if c.Type == api.TypeMCP {
		return s.agent.Discover(ctx, address, challenge, o)
	}
	if o.Issuer == "" && o.TokenURL == "" {
		return oauth.Server{}, api.Errorf(api.CodeInvalid, "An API does not say where it signs in. In its OAuth settings give authorize_url and token_url, or issuer.")
	}
	return s.agent.Locate(ctx, o)
}

// client picks who Liaison is at server: the admin's client, else a metadata
// document, else a registration, which is kept for as long as the server is.
func (s *Service) client(ctx context.Context, c connection.Connection, o api.OAuthOptions, known identity, server oauth.Server) (oauth.Client, error) {
	same := known.Server.Same(server)
	if o.ClientID != "" {
		if !same || known.Client.ID != o.ClientID {
			return oauth.Client{}, errMoved(known.Server, server)
		}
		return known.Client, nil
	}
	if server.TakesDocuments && !o.PreferRegistration {
		if id := s.documentURL(ctx, o); id != "" {
			return oauth.Client{ID: id}, nil
		}
	}
	if expires := known.Client.Expires; same && known.Client.ID != "" && (expires.IsZero() || s.env.Now().Add(attemptLifetime).Before(expires)) {
		return known.Client, nil
	}
	client, err := s.register(ctx, server)
	if err != nil {
		return client, err
	}
	known.Server, known.Client = server, client
	return client, s.saveIdentity(ctx, c, known)
}

func errMoved(from, to oauth.Server) error {
	return api.Errorf(api.CodeConflict, "The connection's client is for the sign-in server at %s, but the app now uses the one at %s. Liaison does not send a secret somewhere new: give a client ID and secret for that server in the OAuth settings.", from, to)
}

func (s *Service) register(ctx context.Context, server oauth.Server) (oauth.Client, error) {
	client, err := s.agent.Register(ctx, server, s.env.BaseURL)
	if server.Guessed && api.CodeOf(err) == api.CodeNeedsSignIn {
		return client, api.Errorf(api.CodeNeedsSignIn, "The app offers no OAuth sign-in that Liaison could find. If it needs a sign-in, connect it with a token from the app's settings.")
	}
	return client, err
}

// documentURL is empty unless an app could fetch the document.
func (s *Service) documentURL(ctx context.Context, o api.OAuthOptions) string {
	if o.ClientMetadataURL != "" || !strings.HasPrefix(s.env.BaseURL, "https://") {
		return o.ClientMetadataURL
	}
	if _, err := s.env.Egress.Parse(ctx, s.env.BaseURL); err != nil {
		return ""
	}
	return oauth.Document(s.env.BaseURL).ClientID
}

// scopes is what a sign-in asks for: the admin's, else the app's challenge's,
// else its metadata's; and in any case what it has demanded since.
func scopes(o api.OAuthOptions, first, since oauth.Challenge, server oauth.Server) []string {
	if len(o.Scopes) > 0 {
		return oauth.Union(o.Scopes, since.Scopes)
	}
	if demanded := first.Then(since).Scopes; len(demanded) > 0 {
		return demanded
	}
	return oauth.Union(server.Scopes)
}
