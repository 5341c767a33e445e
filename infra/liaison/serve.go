package main

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/infra/samples"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
)

func init() { register[serveCmd](groupRun, "serve", "Run all of Liaison in this process.") }

type serveCmd struct {
	Data        string   `required:"" placeholder:"DIR" help:"Folder for its data and keys. It is created if need be."`
	Listen      string   `default:"127.0.0.1:8080" help:"Address to listen on."`
	PublicURL   string   `placeholder:"URL" help:"Where browsers reach it, if that is another address."`
	TrustOrigin []string `placeholder:"ORIGIN" help:"An exact origin that may be private or use http; repeat for more."`
	Samples     bool     `help:"Also run the sample apps, connected to the workspace acme."`
}

func (c *serveCmd) Run(ctx context.Context, s *session) error {
	options := local.Options{Dir: c.Data, Listen: c.Listen, Trusted: c.TrustOrigin, Log: slog.New(slog.NewTextHandler(s.stderr, nil))}
	if c.PublicURL != "" {
		address, err := egress.Normalize(c.PublicURL)
		if err != nil || strings.Trim(address.Path, "/")+address.RawQuery != "" {
			return usageError("--public-url must be an origin with no path, such as https://liaison.example.com")
		}
		options.PublicURL = egress.Origin(address)
	}
	var apps *samples.Apps
	if c.Samples {
		apps = samples.Start()
		defer apps.Close()
		options.Trusted = append(options.Trusted, apps.Origins...)
	}
	return local.Serve(ctx, options, func(server local.Endpoint) error {
		if apps != nil {
			return c.welcome(ctx, s, server, apps)
		}
		s.say("Liaison is listening on %s. For the host's keys: source %s", server.URL, filepath.Join(c.Data, "host.env"))
		return nil
	})
}

// welcome sets the sample workspace up, and says what to try.
func (c *serveCmd) welcome(ctx context.Context, s *session, server local.Endpoint, apps *samples.Apps) error {
	t := tour{ctx: ctx, host: server.Client(server.Host, samples.Workspace, samples.Owner)}
	if t.err = samples.Found(ctx, t.host); t.err == nil {
		t.err = apps.Connect(ctx, t.host)
	}
	const tokenName = "Sample call"
	for _, old := range step(&t, t.host, api.ListTokens, api.ListTokensInput{}).Tokens {
		if old.Name == tokenName {
			step(&t, t.host, api.RevokeToken, api.RevokeTokenInput{ID: old.ID})
		}
	}
	token := step(&t, t.host, api.CreateToken, api.CreateTokenInput{Name: tokenName, Scope: api.TokenAssistant, ExpiresInDays: 7})
	link := step(&t, t.host, api.CreateSignInLink, api.CreateSignInLinkInput{})
	if t.err != nil {
		return t.err
	}
	// The person may have put an app of their own under this name, which can refuse.
	if reply, _ := client.Do(ctx, t.host, api.Call, samples.Use("sample", "search_tickets", `{"customer":"Acme"}`)); reply.Status == api.Succeeded {
		step(&t, t.host, api.Call, samples.Use("sample", "add_comment", `{"id":"T-1","text":"We have found the cause. A fix ships today."}`))
	}
	var p page
	p.line("Liaison is listening on %s, with the workspace %s and three sample apps.", server.URL, samples.Workspace)
	p.line("A write is waiting for your approval, and Notes for a sign-in.")
	p.line("")
	p.line("Open the console (the link works once):")
	p.line("  %s", link.URL)
	p.line("")
	p.line("Call an app, as Chief does:")
	p.line(`  curl %s/v1/call -H 'Authorization: Bearer %s' \`, server.URL, string(token.Token))
	p.line(`    -d '{"type":"use_mcp_tool","turn":"t1","connection":"helpdesk","tool":"search_tickets","arguments":{"customer":"Acme"}}'`)
	p.line("")
	p.line("Or use the command:")
	p.line("  source %s; export LIAISON_WORKSPACE=%s LIAISON_USER=%s", filepath.Join(c.Data, "host.env"), samples.Workspace, samples.Owner)
	p.line("  go run ./infra/liaison approvals")
	_, err := p.text.WriteTo(s.stdout)
	return cmp.Or(t.err, err)
}
