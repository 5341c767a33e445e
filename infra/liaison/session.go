package main

import (
	"cmp"
	"context"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/client/invoke"
)

// session is what every subcommand gets: the global flags and the streams.
type session struct {
	JSON bool `help:"Print the reply as JSON."`

	URL       string `group:"With a token:" env:"LIAISON_URL" default:"http://127.0.0.1:8080" help:"Liaison's address."`
	TokenFile string `group:"With a token:" placeholder:"FILE" help:"File that holds a Liaison token, or - (default $$LIAISON_TOKEN)."`

	Workspace string `group:"With AWS credentials:" env:"LIAISON_WORKSPACE" placeholder:"ID" help:"Workspace to act in."`
	User      string `group:"With AWS credentials:" placeholder:"ID" help:"Member to act as (default $$LIAISON_USER)."`
	Prefix    string `group:"With AWS credentials:" env:"LIAISON_PREFIX" default:"liaison" help:"Prefix of the stack's functions."`

	stdin          io.Reader
	stdout, stderr io.Writer
	// person is the result of the first call to client: standard input can give
	// a token only once.
	person *client.Client
}

// do carries out an action by the way that the flags and the action allow.
func do[In, Out any](ctx context.Context, s *session, op api.Op[In, Out], in In) (Out, error) {
	connect := s.client
	if op.Caller == api.System {
		connect = s.invoker
	} else if op.Path == "" {
		connect = s.host
	}
	c, err := connect(ctx)
	if err != nil {
		return *new(Out), err
	}
	return client.Do(ctx, c, op, in)
}

// perform carries out an action and prints its reply.
func perform[In, Out any](ctx context.Context, s *session, op api.Op[In, Out], in In, draw func(*page, Out)) error {
	out, err := do(ctx, s, op, in)
	if err != nil {
		return err
	}
	return s.show(out, func(p *page) { draw(p, out) })
}

// client returns the way to Liaison for a person's actions. A flag counts for
// more than the environment, and there a token, as the narrower, comes first.
func (s *session) client(ctx context.Context) (c *client.Client, err error) {
	token := os.Getenv("LIAISON_TOKEN")
	switch {
	case s.person != nil:
	case s.TokenFile != "" && s.User != "":
		err = usageError("give --token-file or --user, not both: a token already names its person")
	case s.TokenFile != "":
		var text string
		if text, err = s.readSecret("--token-file", s.TokenFile); err == nil {
			s.person, err = s.bearer(api.Secret(text))
		}
	case token != "" && s.User == "":
		s.person, err = s.bearer(api.Secret(token))
	case s.user() != "":
		s.person, err = s.host(ctx)
	default:
		err = usageError("say who you are: set LIAISON_TOKEN and LIAISON_URL, or give --workspace and --user with AWS credentials")
	}
	return s.person, err
}

func (s *session) user() string { return cmp.Or(s.User, os.Getenv("LIAISON_USER")) }

func (s *session) bearer(token api.Secret) (*client.Client, error) {
	if address, err := url.Parse(strings.TrimSpace(s.URL)); err == nil && address.Scheme == "http" {
		if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() && address.Hostname() != "localhost" {
			return nil, usageError("a token is sent over http:// only to this machine; use an https:// address")
		}
	}
	return client.New(client.HTTP{URL: s.URL, Token: token}), nil
}

// host returns a client that invokes the functions with AWS credentials.
func (s *session) host(ctx context.Context) (*client.Client, error) {
	if s.Workspace == "" {
		return nil, usageError("name the workspace with --workspace or LIAISON_WORKSPACE")
	}
	return s.invoker(ctx)
}

// invoker is host for an action that belongs to no workspace.
func (s *session) invoker(ctx context.Context) (*client.Client, error) {
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, err
	}
	if settings.Region == "" {
		return nil, usageError("this needs AWS credentials and AWS_REGION; for a local server, source host.env in its data folder")
	}
	return client.New(invoke.Lambda{
		Client: lambda.NewFromConfig(settings), Prefix: s.Prefix, Workspace: s.Workspace, User: s.user(),
	}), nil
}
