package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
)

func init() {
	register[connectCmd](groupConnect, "connect", "Connect an MCP app or an API.")
	register[reconnectCmd](groupConnect, "reconnect", "Give a connection a new sign-in.")
}

type connectCmd struct {
	Name    string `arg:"" help:"A name for it, such as Helpdesk."`
	Address string `arg:"" help:"The MCP server's address or the API's base URL. If it holds a key, give @FILE or -."`

	Type    api.ConnectionType `help:"mcp or api. It is mcp unless an API's flag is given."`
	Scope   api.Scope          `help:"workspace, shared or personal."`
	Members []string           `name:"member" sep:"none" placeholder:"ID" help:"Share it with this member; repeat for more."`

	SignIn signInFlags `embed:"" group:"Signing in to the app:"`

	OpenAPI string `name:"openapi" group:"For an API:" placeholder:"FILE|URL" help:"Its OpenAPI document."`
	Docs    string `group:"For an API:" placeholder:"FILE" help:"Its documentation, as text."`
}

func (c *connectCmd) Run(ctx context.Context, s *session) error {
	in := api.AddConnectionInput{Name: c.Name, Type: c.Type, Scope: c.Scope, Members: c.Members}
	if in.Type == "" && (c.OpenAPI != "" || c.Docs != "" || c.SignIn.Auth != "") {
		in.Type = api.TypeAPI
	}
	if in.Scope == "" && len(in.Members) > 0 {
		in.Scope = api.ScopeShared
	}
	address, err := s.value(c.Address)
	if err != nil {
		return err
	}
	in.URL = api.Secret(address)
	if in.SignInInput, err = c.SignIn.input(s); err != nil {
		return err
	}
	if in.APISettings, err = c.apiSettings(s); err != nil {
		return err
	}
	return perform(ctx, s, api.AddConnection, in, (*page).connection)
}

func (c *connectCmd) apiSettings(s *session) (settings api.APISettings, err error) {
	if settings.Headers, err = c.SignIn.headers(s); err != nil {
		return settings, err
	}
	if settings.Docs, err = s.readIfNamed(c.Docs); err == nil {
		settings.OpenAPI, err = s.openAPI(c.OpenAPI)
	}
	return settings, err
}

type reconnectCmd struct {
	Handle  string `arg:"" help:"The connection."`
	Address string `arg:"" optional:"" help:"Its address, if that held a key: @FILE or -."`

	SignIn signInFlags `embed:"" group:"Signing in to the app:"`
}

func (c *reconnectCmd) Run(ctx context.Context, s *session) error {
	address, err := s.value(c.Address)
	if err != nil {
		return err
	}
	signIn, err := c.SignIn.input(s)
	if err != nil {
		return err
	}
	headers, err := c.SignIn.headers(s)
	if err != nil {
		return err
	}
	return perform(ctx, s, api.Reconnect, api.ReconnectInput{Handle: c.Handle, URL: api.Secret(address), Headers: headers, SignInInput: signIn}, (*page).connection)
}

// signInFlags name files, never values. "-" is standard input.
type signInFlags struct {
	KeyFile     string   `placeholder:"FILE" help:"File that holds the app's token or key, or -. It is sent as a bearer token."`
	KeyHeader   string   `xor:"key" placeholder:"NAME" help:"Send the key in this header instead."`
	Auth        string   `xor:"key" placeholder:"basic:USER|query:NAME" help:"Send an API's key as this user's password, or as this query value."`
	Credentials []string `name:"credential" sep:"none" placeholder:"NAME[:PLACES]=FILE" help:"A variable that steps write as $${NAME}. PLACES are among header (the default), query, path and body."`
	Headers     []string `name:"header" sep:"none" placeholder:"'NAME: VALUE'" help:"A header for every request. The value may be @FILE."`

	ClientID         string `placeholder:"ID" help:"OAuth client id, for an app that does not register clients."`
	ClientSecretFile string `placeholder:"FILE" help:"File that holds the OAuth client secret, or -."`
	EachPerson       bool   `help:"Have each person sign in with their own OAuth account."`
	OAuth            string `name:"oauth" placeholder:"JSON" help:"Further OAuth settings (docs/sign-in.md), or @FILE."`
}

func (f *signInFlags) headers(s *session) (map[string]api.Secret, error) {
	given, err := readHeaders(f.Headers)
	headers := map[string]api.Secret{}
	for name, arg := range given {
		value, valueErr := s.value(arg)
		headers[name], err = api.Secret(value), cmp.Or(err, valueErr)
	}
	return headers, err
}

// readSecret leaves the cause out of its error, since a value given in place of the file is in it.
func (s *session) readSecret(flag, path string) (string, error) {
	text, err := s.readIfNamed(path)
	if err != nil {
		err = usageError(flag + " takes a readable file that holds the value, or -")
	}
	return text, err
}

func (f *signInFlags) input(s *session) (in api.SignInInput, err error) {
	key, err := s.readSecret("--key-file", f.KeyFile)
	if err != nil {
		return in, err
	}
	switch kind, name, _ := strings.Cut(f.Auth, ":"); {
	case key == "" && (f.Auth != "" || f.KeyHeader != ""):
		return in, usageError("--auth and --key-header say how to send a key; give the key with --key-file")
	case f.Auth != "":
		in.Auth = &api.APIAuth{Kind: kind, Name: name, Value: api.Secret(key)}
	default:
		in.Token, in.TokenHeader = api.Secret(key), f.KeyHeader
	}
	for _, flag := range f.Credentials {
		credential, err := readCredential(s, flag)
		if err != nil {
			return in, err
		}
		in.Credentials = append(in.Credentials, credential)
	}
	if f.OAuth != "" || f.ClientID != "" || f.ClientSecretFile != "" || f.EachPerson {
		in.OAuth, err = f.oauth(s)
	}
	return in, err
}

func (f *signInFlags) oauth(s *session) (*api.OAuthSettings, error) {
	text, err := s.value(f.OAuth)
	if err != nil {
		return nil, err
	}
	var settings api.OAuthSettings
	if err := action.Decode([]byte(text), &settings); err != nil {
		return nil, usageError("--oauth: " + err.Error())
	}
	secret, err := s.readSecret("--client-secret-file", f.ClientSecretFile)
	settings.ClientID = cmp.Or(f.ClientID, settings.ClientID)
	settings.ClientSecret = cmp.Or(api.Secret(secret), settings.ClientSecret)
	settings.EachPerson = settings.EachPerson || f.EachPerson
	return &settings, err
}

func readCredential(s *session, flag string) (api.Credential, error) {
	head, path, _ := strings.Cut(flag, "=")
	name, places, _ := strings.Cut(head, ":")
	value, err := s.read(path)
	if err != nil {
		// The cause is left out, since a value given in place of the file is in it.
		return api.Credential{}, usageError("a credential is NAME=FILE, where FILE is a readable file that holds the value, or -")
	}
	credential := api.Credential{Name: name, Value: api.Secret(value)}
	for place := range strings.FieldsFuncSeq(places, func(r rune) bool { return r == ',' }) {
		credential.Allow = append(credential.Allow, api.Place(place))
	}
	return credential, nil
}
