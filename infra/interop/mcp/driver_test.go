//go:build interop

package mcp_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/egress"
)

// scenario is what the suite tells a client.
type scenario struct {
	URL     string `json:"url"`
	Name    string `json:"scenario"`
	Context struct {
		ClientID     string     `json:"client_id"`
		ClientSecret api.Secret `json:"client_secret"`
		PrivateKey   api.Secret `json:"private_key_pem"`
		ToolCalls    []toolCall `json:"toolCalls"`
	} `json:"context"`
}

type toolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

// answered holds a person's answers by tool. Only a run of one scenario adds to it.
type answered map[string][]byte

// driver is an admin and Chief. It speaks to Liaison's actions and to nothing
// else, but for a browser in the app's sign-in window.
type driver struct {
	*lt.Workspace
	l       *lt.Liaison
	known   answered
	signIns int
}

// patience is how many sign-in windows the admin will go through.
const patience = 3

var app = api.HandleInput{Handle: "app"}

// drive connects the scenario's app and calls each of its tools.
func drive(t *testing.T, s scenario, known answered, trusted []string) error {
	l := lt.Start(t, lt.Options{Egress: egress.Options{Trusted: trusted}})
	defer l.Stop()
	d := &driver{Workspace: l.Workspace(t, "acme"), l: l, known: known}
	in := api.AddConnectionInput{Name: "App", URL: api.Secret(s.URL)}
	if strings.HasPrefix(s.Name, "auth/") {
		in.OAuth = &api.OAuthSettings{ClientSecret: s.Context.ClientSecret, PrivateKey: s.Context.PrivateKey}
		in.OAuth.ClientID, in.OAuth.ClientMetadataURL = s.Context.ClientID, "https://conformance-test.local/client-metadata.json"
		if strings.Contains(s.Name, "client-credentials") {
			in.OAuth.Grant = api.GrantClientCredentials
		}
	}
	if _, err := client.Do(t.Context(), d.Manage, api.AddConnection, in); err != nil {
		return err
	}
	var page api.Resource
	err := d.signedIn(func() error {
		if page = lt.Do(t, d.Chief, api.ReadResource, api.ReadResourceInput{Handle: app.Handle, Turn: "t1"}); len(page.Tools) > 0 {
			return nil
		}
		if _, err := client.Do(t.Context(), d.Manage, api.RefreshTools, app); err != nil {
			return err
		}
		page = lt.Do(t, d.Chief, api.ReadResource, api.ReadResourceInput{Handle: app.Handle, Turn: "t1"})
		return nil
	})
	calls := s.Context.ToolCalls
	for _, tool := range page.Tools {
		if s.Context.ToolCalls == nil && tool.Name != "json_schema_2020_12_tool" {
			calls = append(calls, toolCall{tool.Name, argumentsFor(tool, page.Tools)})
		}
	}
	for _, c := range calls {
		in := lt.Use(app.Handle, c.Name, string(c.Arguments))
		in.Answers = known[c.Name]
		err = errors.Join(err, d.signedIn(func() error { return d.call(in) }))
	}
	return err
}

// argumentsFor gives each property a value of its type. One tool asks to be shown
// another's schema.
func argumentsFor(tool api.Tool, all []api.Tool) jsontext.Value {
	var schema struct {
		Properties map[string]struct {
			Type any `json:"type"`
		} `json:"properties"`
	}
	_ = json.Unmarshal(tool.InputSchema, &schema) // with no properties, there are no arguments
	arguments := map[string]jsontext.Value{}
	for name, property := range schema.Properties {
		if value, ok := map[any]string{"string": `"us-west1"`, "number": "5", "integer": "5", "boolean": "true"}[fmt.Sprint(property.Type)]; ok {
			arguments[name] = jsontext.Value(value)
		}
	}
	if i := slices.IndexFunc(all, func(t api.Tool) bool { return t.Name == "json_schema_2020_12_tool" }); i >= 0 {
		arguments["schema"] = jsontext.Value(all[i].InputSchema)
	}
	text, _ := json.Marshal(arguments) // its values are valid
	return text
}

// signedIn goes through the app's window whenever Liaison says that it must.
func (d *driver) signedIn(try func() error) error {
	for {
		err := try()
		if api.CodeOf(err) != api.CodeNeedsSignIn || d.signIns == patience {
			return err
		}
		d.signIns++
		window, err := client.Do(d.T.Context(), d.Manage, api.StartSignIn, app)
		if err != nil {
			return err
		}
		if status, page := lt.Get(d.T, d.Browser(), window.URL); status != 200 {
			return fmt.Errorf("the sign-in ended in %d: %s", status, page)
		}
	}
}

// call approves what is filed, and accepts what the app asks.
func (d *driver) call(in api.CallInput) error {
	reply, err := client.Do(d.T.Context(), d.Chief, api.Call, in)
	if api.CodeOf(err) == api.CodeInvalidArguments {
		// Told that a null does not fit the schema, Chief leaves it out.
		var arguments map[string]jsontext.Value
		_ = json.Unmarshal(in.Arguments, &arguments) // Liaison has read them
		maps.DeleteFunc(arguments, func(_ string, v jsontext.Value) bool { return v.Kind() == 'n' })
		in.Arguments = lt.Must(json.Marshal(arguments))(d.T)
		reply, err = client.Do(d.T.Context(), d.Chief, api.Call, in)
	}
	if reply.Status == api.PendingApproval {
		d.Decide(reply.Approval.ID, api.Approve)
		d.l.Idle()
		ended := d.Approval(reply.Approval.ID)
		reply.Status, reply.Outside, reply.Error = ended.Status, ended.Outside, ended.Approval.Error
	}
	switch {
	case err != nil:
		return err
	case reply.Error != nil:
		return reply.Error
	case reply.Status != api.NeedsInput || in.Answers != nil:
		return nil
	}
	var questions map[string]struct {
		Params struct {
			Schema struct {
				Properties struct {
					Confirmed jsontext.Value `json:"confirmed"`
				} `json:"properties"`
			} `json:"requestedSchema"`
		} `json:"params"`
	}
	if err := json.Unmarshal(reply.Outside.Questions, &questions); err != nil {
		return err
	}
	answers := map[string]jsontext.Value{}
	for key, question := range questions {
		if answers[key] = jsontext.Value(`{"action":"accept","content":{}}`); question.Params.Schema.Properties.Confirmed != nil {
			answers[key] = jsontext.Value(`{"action":"accept","content":{"confirmed":true}}`)
		}
	}
	in.State, in.Answers = reply.Outside.State, lt.Must(json.Marshal(answers))(d.T)
	if len(d.known) == 0 {
		d.known[in.Tool] = in.Answers
	}
	return d.call(in)
}

// originsOf lists where a process listens. The suite starts each scenario's
// servers on ports of its own choosing, and Liaison must be told to trust them.
func originsOf(t *testing.T, pid int) (origins []string) {
	own := map[string]bool{}
	for _, fd := range lt.Must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)))(t) {
		target, _ := os.Readlink(fd) // it may have closed
		own[target] = true
	}
	const listening = "0A"
	for line := range strings.Lines(string(lt.Must(os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", pid)))(t))) {
		if f := strings.Fields(line); f[3] == listening && own["socket:["+f[9]+"]"] {
			port := lt.Must(strconv.ParseUint(f[1][len(f[1])-4:], 16, 16))(t)
			origins = append(origins, fmt.Sprint("http://localhost:", port))
		}
	}
	return origins
}
