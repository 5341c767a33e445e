// Package samples runs the sample apps on loopback, and connects them to a
// workspace, for `make run` and `make demo`.
package samples

import (
	"context"
	"crypto/rand"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/liaison/liaison/infra/samples/billing"
	"github.com/liaison/liaison/infra/samples/helpdesk"
	"github.com/liaison/liaison/infra/samples/notes"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

// The sample workspace, and its owner.
const (
	Workspace = "acme"
	Owner     = "ana"
)

// Apps is the running apps.
type Apps struct {
	Helpdesk *helpdesk.Server
	// HelpdeskApp, BillingAPI and NotesApp are how to connect each.
	HelpdeskApp, BillingAPI, NotesApp api.AddConnectionInput
	// Origins is what the address guard must trust.
	Origins []string

	servers []*httptest.Server
}

// Start starts the apps, each on a free port and with a new key.
func Start() *Apps {
	token, key := rand.Text(), rand.Text()
	a := &Apps{Helpdesk: helpdesk.New(helpdesk.Options{Token: token})}
	a.servers = []*httptest.Server{
		httptest.NewServer(a.Helpdesk), httptest.NewServer(billing.New(billing.Options{Token: key})), httptest.NewServer(notes.New(notes.Options{})),
	}
	for _, s := range a.servers {
		a.Origins = append(a.Origins, s.URL)
	}
	a.HelpdeskApp = api.AddConnectionInput{Name: "Helpdesk", URL: api.Secret(a.Origins[0] + "/mcp"), SignInInput: api.SignInInput{Token: api.Secret(token)}}
	a.BillingAPI = api.AddConnectionInput{
		Name: "Billing", Type: api.TypeAPI, URL: api.Secret(a.Origins[1]),
		SignInInput: api.SignInInput{Credentials: []api.Credential{{Name: "BILLING_KEY", Value: api.Secret(key)}}},
		APISettings: api.APISettings{
			Docs:    "Send the header Authorization: Bearer ${BILLING_KEY}. Amounts are in cents.",
			OpenAPI: []byte(strconv.Quote(a.Origins[1] + "/openapi.yaml")),
		},
	}
	a.NotesApp = api.AddConnectionInput{Name: "Notes", URL: api.Secret(a.Origins[2] + notes.Path)}
	return a
}

// Close stops the apps.
func (a *Apps) Close() {
	for _, s := range a.servers {
		s.Close()
	}
}

// Found creates the sample workspace and its people. host acts as Owner.
func Found(ctx context.Context, host *client.Client) error {
	if _, err := client.Do(ctx, host, api.GetMe, api.Empty{}); err == nil {
		return nil
	}
	if _, err := client.Do(ctx, host, api.PutWorkspace, api.PutWorkspaceInput{Name: "Acme", Plan: api.PlanPro, Enabled: true}); err != nil {
		return err
	}
	for _, m := range []api.Member{
		{ID: "ben", Name: "Ben Okafor", Email: "ben@acme.example", Role: api.RoleMember, Capabilities: []string{api.ManageAgents}},
		{ID: "cleo", Name: "Cleo Marsh", Email: "cleo@acme.example", Role: api.RoleMember},
		{ID: Owner, Name: "Ana Silva", Email: "ana@acme.example", Role: api.RoleOwner},
	} {
		if _, err := client.Do(ctx, host, api.PutMember, m); err != nil {
			return err
		}
	}
	return nil
}

// Connect connects every app. A sample from an earlier start is replaced, since
// its app has gone; a connection of the same name that leads elsewhere is kept.
func (a *Apps) Connect(ctx context.Context, host *client.Client) error {
	list, err := client.Do(ctx, host, api.ListConnections, api.Empty{})
	if err != nil {
		return err
	}
	for _, app := range []api.AddConnectionInput{a.HelpdeskApp, a.BillingAPI, a.NotesApp} {
		for _, old := range list.Connections {
			if old.Name == app.Name && strings.HasPrefix(old.URL, "http://127.0.0.1:") {
				if _, err := client.Do(ctx, host, api.RemoveConnection, api.HandleInput{Handle: old.Handle}); err != nil {
					return err
				}
			}
		}
		if _, err := client.Do(ctx, host, api.AddConnection, app); err != nil && api.CodeOf(err) != api.CodeConflict {
			return err
		}
	}
	return nil
}

// Use is a call to the helpdesk.
func Use(turn, tool, arguments string) api.CallInput {
	return api.CallInput{Turn: turn, Step: api.Step{Type: api.UseMCPTool, Connection: "helpdesk", Tool: tool, Arguments: []byte(arguments)}}
}
