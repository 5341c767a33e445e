package main

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
)

func init() {
	register[credentialsCmd](groupConnect, "credentials", "List, put or delete a connection's credential variables.")
	register[ruleCmd](groupConnect, "rule", "Set the access of an API's requests by method and path.")
	register[documentCmd](groupConnect, "document", "Replace an API's documentation or its OpenAPI document.")
}

type credentialsCmd struct {
	List   listCredentialsCmd  `cmd:"" default:"withargs" help:"List their names (the default). No value can be read back."`
	Put    putCredentialCmd    `cmd:"" help:"Add or replace one."`
	Delete deleteCredentialCmd `cmd:"" help:"Delete one."`
}

type listCredentialsCmd struct {
	Handle string `arg:"" help:"The connection."`
}

func (c *listCredentialsCmd) Run(ctx context.Context, s *session) error {
	found, err := do(ctx, s, api.ReadResource, api.ReadResourceInput{Handle: c.Handle, Brief: true, Limit: 1})
	if err != nil {
		return err
	}
	reply := api.ConnectionReply{Connection: found.Connection}
	return s.show(reply, func(p *page) { p.credentials(reply) })
}

func (p *page) credentials(out api.ConnectionReply) {
	p.table("NAME ALLOWED", rows(out.Connection.Credentials, func(c api.CredentialInfo) []string {
		return []string{c.Name, api.JoinPlaces(c.Allow, ",")}
	}))
}

type putCredentialCmd struct {
	Handle     string `arg:"" help:"The connection."`
	Credential string `arg:"" help:"NAME[:PLACES]=FILE, where FILE holds the value, or is -."`
}

func (c *putCredentialCmd) Run(ctx context.Context, s *session) error {
	credential, err := readCredential(s, c.Credential)
	if err != nil {
		return err
	}
	return perform(ctx, s, api.PutCredential, api.PutCredentialInput{Handle: c.Handle, Credential: credential}, (*page).credentials)
}

type deleteCredentialCmd struct {
	Handle string `arg:"" help:"The connection."`
	Name   string `arg:"" help:"The variable."`
}

func (c *deleteCredentialCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.DeleteCredential, api.DeleteCredentialInput{Handle: c.Handle, Name: c.Name}, (*page).credentials)
}

type ruleCmd struct {
	Handle string   `arg:"" help:"The connection."`
	Method string   `arg:"" help:"An HTTP method, or * for any."`
	Path   string   `arg:"" help:"A pattern: * is one segment, and ** any number."`
	Access string   `arg:"" enum:"read_only,needs_approval,off,none" help:"read_only, needs_approval or off; or none, to delete the rule."`
	In     turnFlag `embed:""`
}

func (c *ruleCmd) Run(ctx context.Context, s *session) error {
	rule, err := restclient.CheckRule(api.AccessRule{Method: c.Method, Path: c.Path, Access: api.Off})
	if err != nil {
		return err
	}
	found, err := do(ctx, s, api.ReadResource, api.ReadResourceInput{Handle: c.Handle, Turn: c.In.Turn, Limit: 1})
	if err != nil {
		return err
	}
	rules := slices.DeleteFunc(found.Rules, func(r api.AccessRule) bool { return r.Method == rule.Method && r.Path == rule.Path })
	if rule.Access = api.Access(c.Access); c.Access != "none" {
		rules = append(rules, rule)
	}
	return perform(ctx, s, api.SetAccessRules, api.SetAccessRulesInput{Handle: c.Handle, Rules: rules}, func(p *page, out api.AccessRules) {
		p.table("METHOD PATH ACCESS BY", rows(out.Rules, func(r api.AccessRule) []string { return []string{r.Method, r.Path, string(r.Access), r.SetBy} }))
	})
}

type documentCmd struct {
	Handle  string `arg:"" help:"The connection."`
	OpenAPI string `name:"openapi" placeholder:"FILE|URL" help:"Its OpenAPI document."`
	Docs    string `placeholder:"FILE" help:"Its documentation, as text."`
}

func (c *documentCmd) Run(ctx context.Context, s *session) error {
	if c.OpenAPI+c.Docs == "" {
		return usageError("give --openapi, --docs or both")
	}
	in := api.UpdateAPIInput{Handle: c.Handle}
	docs, err := s.readIfNamed(c.Docs)
	if docs != "" {
		in.Docs = &docs
	}
	if err == nil {
		in.OpenAPI, err = s.openAPI(c.OpenAPI)
	}
	if err != nil {
		return err
	}
	return perform(ctx, s, api.UpdateAPI, in, func(p *page, out api.UpdateAPIReply) { p.differences(out.Differences) })
}

// openAPI reads a flag that names a document by its file or its address.
func (s *session) openAPI(document string) (value []byte, err error) {
	if !strings.Contains(document, "://") {
		if document, err = s.readIfNamed(document); err != nil || document == "" {
			return nil, err
		}
	}
	if value, err = json.Marshal(document); err != nil {
		return nil, usageError("the OpenAPI document is not UTF-8 or UTF-16 text; save it as UTF-8")
	}
	return value, nil
}
