package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

const (
	smokeUser = "smoke"
	smokeApp  = "liaison"
	// smokePoll is the pause between two looks at an approval.
	smokePoll = 250 * time.Millisecond
)

// smokeTest connects Liaison to its own HTTP API, so it needs no outside app.
// Its write creates a token, and the list of tokens shows how often that ran.
type smokeTest struct {
	host, person, assistant     *client.Client
	created                     bool
	link, origin                string
	personToken, assistantToken api.Secret
	approval                    string
}

type smokeCheck struct {
	name string
	run  func(context.Context) error
}

func (t *smokeTest) checks() []smokeCheck {
	return []smokeCheck{
		{"the host creates a workspace and its owner", t.create},
		{"the HTTP API takes a token, and nothing less", t.authenticate},
		{"a sign-in link opens the console", t.openConsole},
		{"an app is connected, with a sealed sign-in", t.connect},
		{"a read runs at once", t.read},
		{"/mcp lists its tools", t.listMCPTools},
		{"a write waits, and the assistant cannot approve it", t.file},
		{"once approved, the workflow runs it once", t.approve},
		{"a denied write never runs", t.deny},
		{"the audit log holds those calls", t.audit},
	}
}

func (t *smokeTest) create(ctx context.Context) error {
	if _, err := client.Do(ctx, t.host, api.PutWorkspace, api.PutWorkspaceInput{Name: "Smoke test", Plan: api.PlanPro, Enabled: true}); err != nil {
		return err
	}
	t.created = true
	if _, err := client.Do(ctx, t.host, api.PutMember, api.Member{ID: smokeUser, Role: api.RoleOwner}); err != nil {
		return err
	}
	link, err := client.Do(ctx, t.host, api.CreateSignInLink, api.CreateSignInLinkInput{})
	if err != nil {
		return err
	}
	address, err := url.Parse(link.URL)
	if err != nil {
		return err
	}
	t.link, t.origin = link.URL, address.Scheme+"://"+address.Host
	return nil
}

func (t *smokeTest) authenticate(ctx context.Context) error {
	for scope, token := range map[api.TokenScope]*api.Secret{api.TokenManage: &t.personToken, api.TokenAssistant: &t.assistantToken} {
		reply, err := client.Do(ctx, t.host, api.CreateToken, api.CreateTokenInput{Name: string(scope), Scope: scope, ExpiresInDays: 1})
		if err != nil {
			return err
		}
		*token = reply.Token
	}
	as := func(token api.Secret) *client.Client { return client.New(client.HTTP{URL: t.origin, Token: token}) }
	if _, err := client.Do(ctx, as(t.personToken), api.GetMe, api.Empty{}); err != nil {
		return err
	}
	t.person, t.assistant = as(t.personToken), as(t.assistantToken)
	_, err := client.Do(ctx, as("wrong"), api.GetMe, api.Empty{})
	if err == nil {
		return errors.New("a wrong token was accepted")
	}
	return unless(api.CodeUnauthenticated, err)
}

// fetch returns the body of an answer that must be a 200.
func fetch(c *http.Client, req *http.Request) (string, error) {
	res, err := c.Do(req) //nolint:gosec // the address is the deployment's own
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", failed.Err // the address of a sign-in link is a credential
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, api.MaxPayloadBytes))
	if err == nil && res.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", res.Request.URL.Path, res.Status)
	}
	return string(body), err
}

func (t *smokeTest) openConsole(ctx context.Context) error {
	jar, _ := cookiejar.New(nil) // it has no way to fail
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.link, nil)
	if err != nil {
		return err
	}
	page, err := fetch(&http.Client{Jar: jar}, req)
	if err == nil && !strings.Contains(page, "Smoke test") {
		return errors.New("the page that opened is not the workspace's")
	}
	return err
}

func (t *smokeTest) connect(ctx context.Context) error {
	_, err := client.Do(ctx, t.person, api.AddConnection, api.AddConnectionInput{
		Name: smokeApp, Type: api.TypeAPI, URL: api.Secret(t.origin + "/v1"),
		SignInInput: api.SignInInput{Token: t.personToken},
		APISettings: api.APISettings{Docs: "Liaison's own API."},
	})
	return err
}

// call makes a call that must end with the given status.
func (t *smokeTest) call(ctx context.Context, want api.Status, method, path, body string) (api.CallReply, error) {
	step := api.Step{Type: api.CallAPIEndpoint, Connection: smokeApp, Method: method, Path: path}
	if body != "" {
		step.Body = json.RawMessage(body)
	}
	reply, err := client.Do(ctx, t.assistant, api.Call, api.CallInput{Turn: "smoke", Step: step})
	if err == nil && reply.Status != want {
		err = fmt.Errorf("the call is %s, not %s: %s", reply.Status, want, reply.Message)
	}
	return reply, err
}

func (t *smokeTest) read(ctx context.Context) error {
	_, err := t.call(ctx, api.Succeeded, http.MethodGet, "/me", "")
	return err
}

func (t *smokeTest) listMCPTools(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.origin+api.MCP.Path, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + string(t.assistantToken)},
		"Content-Type":  {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	list, err := fetch(http.DefaultClient, req)
	if err == nil && !strings.Contains(list, string(api.UseMCPTool)) {
		return fmt.Errorf("the list lacks %s", api.UseMCPTool)
	}
	return err
}

// write files the creation of a token with this name.
func (t *smokeTest) write(ctx context.Context, name string) error {
	reply, err := t.call(ctx, api.PendingApproval, http.MethodPost, "/tokens", fmt.Sprintf(`{"name":%q,"scope":"assistant","expires_in_days":1}`, name))
	if err == nil {
		t.approval = reply.Approval.ID
	}
	return err
}

// ran checks how many tokens have this name.
func (t *smokeTest) ran(ctx context.Context, name string, want int) error {
	list, err := client.Do(ctx, t.person, api.ListTokens, api.ListTokensInput{})
	if got := len(slices.DeleteFunc(list.Tokens, func(token api.TokenInfo) bool { return token.Name != name })); err == nil && got != want {
		return fmt.Errorf("the write ran %d times, not %d", got, want)
	}
	return err
}

func (t *smokeTest) file(ctx context.Context) error {
	if err := t.write(ctx, "approved"); err != nil {
		return err
	}
	_, err := client.Do(ctx, t.assistant, api.DecideApproval, api.DecideApprovalInput{ID: t.approval, Decision: api.Approve})
	if err == nil {
		return errors.New("an assistant token approved it")
	}
	return errors.Join(unless(api.CodeForbidden, err), t.ran(ctx, "approved", 0))
}

// decide waits until the approval has ended as it should.
func (t *smokeTest) decide(ctx context.Context, decision api.Decision, want api.Status) error {
	if _, err := client.Do(ctx, t.person, api.DecideApproval, api.DecideApprovalInput{ID: t.approval, Decision: decision}); err != nil {
		return err
	}
	for {
		reply, err := client.Do(ctx, t.assistant, api.GetApproval, api.GetApprovalInput{ID: t.approval, Turn: "smoke"})
		switch {
		case err != nil || reply.Status == want:
			return err
		case reply.Status != api.Approved && reply.Status != api.Running:
			return fmt.Errorf("the approval is %s, not %s: %s", reply.Status, want, reply.Message)
		}
		select {
		case <-time.After(smokePoll):
		case <-ctx.Done():
			return fmt.Errorf("approval %s is still %s; look at its execution in Step Functions", t.approval, reply.Status)
		}
	}
}

func (t *smokeTest) approve(ctx context.Context) error {
	if err := t.decide(ctx, api.Approve, api.Succeeded); err != nil {
		return err
	}
	return t.ran(ctx, "approved", 1)
}

func (t *smokeTest) deny(ctx context.Context) error {
	if err := t.write(ctx, "denied"); err != nil {
		return err
	}
	if err := t.decide(ctx, api.Deny, api.Denied); err != nil {
		return err
	}
	return t.ran(ctx, "denied", 0)
}

func (t *smokeTest) audit(ctx context.Context) error {
	log, err := client.Do(ctx, t.person, api.ListAudit, api.ListAuditInput{})
	if err != nil {
		return err
	}
	for _, want := range []api.Status{api.Succeeded, api.PendingApproval, api.Denied} {
		if !slices.ContainsFunc(log.Rows, func(row api.AuditRow) bool { return row.Status == want }) {
			return fmt.Errorf("no call is recorded as %s", want)
		}
	}
	return nil
}
