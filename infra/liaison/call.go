package main

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
)

func init() { register[callCmd](groupUse, "call", "Run a read, or file a write for approval.") }

type callCmd struct {
	Handle string `arg:"" help:"The connection."`
	Tool   string `arg:"" help:"An MCP tool, or an HTTP method."`
	Input  string `arg:"" optional:"" help:"The tool's arguments (JSON, @FILE or -), or the API's path."`

	Answers string `group:"For an MCP tool:" placeholder:"JSON" help:"Your answers to the app's questions."`
	State   string `group:"For an MCP tool:" help:"The state that came with the questions."`

	Query    []string     `group:"For an API:" sep:"none" placeholder:"NAME=VALUE" help:"A query value; repeat for more."`
	Headers  []string     `name:"header" group:"For an API:" sep:"none" placeholder:"'NAME: VALUE'" help:"A header; repeat for more."`
	Body     string       `group:"For an API:" placeholder:"JSON" help:"The body, or @FILE or -."`
	BodyType api.BodyType `group:"For an API:" placeholder:"TYPE" help:"json (the default), form, or text for a body that is sent as it is."`

	CallID string   `placeholder:"ID" help:"Makes a repeated write the same approval."`
	DryRun bool     `help:"Make every check, and send and file nothing."`
	Wait   bool     `help:"If it is filed, wait for the decision and print the result."`
	In     turnFlag `embed:""`
}

func (c *callCmd) Help() string {
	return `Examples:

  liaison call helpdesk search_tickets '{"customer": "Acme"}'
  liaison call billing GET /invoices --query state=open --header 'Authorization: Bearer ${BILLING_KEY}'

The exit code is 0 if it succeeded, 1 if it failed or did not run, 3 if it waits for a person, and 4 if it may have run.`
}

func (c *callCmd) Run(ctx context.Context, s *session) error {
	step, err := c.step(s)
	if err != nil {
		return err
	}
	liaison, err := s.client(ctx)
	if err != nil {
		return err
	}
	reply, err := client.Do(ctx, liaison, api.Call, api.CallInput{Step: step, Turn: c.In.Turn, CallID: c.CallID, DryRun: c.DryRun})
	if reply.Status == api.PendingApproval && c.Wait {
		s.warn("waiting for a decision at " + reply.Approval.URL)
		return s.await(ctx, reply.Approval.ID, c.In.Turn)
	}
	return s.outcome(reply, reply.Status, func(p *page) {
		if err != nil && reply.Message == reply.Error.Message {
			reply.Message = err.Error() // a fault's cause helps the person at the keyboard
		}
		p.line("%s: %s", reply.Status, reply.Message)
		if reply.Error != nil && !strings.Contains(reply.Message, reply.Error.Message) {
			p.line("%s", reply.Error.Message)
		}
		if reply.Status == api.PendingApproval {
			p.line("Decide at %s", reply.Approval.URL)
			p.line("or see it with: liaison approvals %s", reply.Approval.ID)
		}
		p.outside(reply.Outside)
	})
}

// step fills in every flag that was given, so that Liaison refuses one that
// does not belong to the step's type instead of its being dropped here.
func (c *callCmd) step(s *session) (step api.Step, err error) {
	step = api.Step{Connection: c.Handle, State: c.State, BodyType: c.BodyType}
	if strings.HasPrefix(c.Input, "/") || strings.HasPrefix(c.Input, "http") {
		step.Type, step.Method, step.Path = api.CallAPIEndpoint, strings.ToUpper(c.Tool), c.Input
	} else {
		step.Type, step.Tool = api.UseMCPTool, c.Tool
		if step.Arguments, err = s.jsonValue("the arguments (an API's path starts with /)", c.Input); err != nil {
			return step, err
		}
	}
	if step.Answers, err = s.jsonValue("--answers", c.Answers); err != nil {
		return step, err
	}
	if step.Query, step.Headers, err = c.pairs(); err != nil {
		return step, err
	}
	if c.BodyType != api.BodyText {
		step.Body, err = s.jsonValue("--body", c.Body)
		return step, err
	}
	text, err := s.value(c.Body)
	if err == nil {
		step.Body, err = json.Marshal(text)
	}
	return step, err
}

func (c *callCmd) pairs() (query map[string]api.QueryValues, headers map[string]string, err error) {
	if len(c.Query)+len(c.Headers) == 0 {
		return nil, nil, nil
	}
	query = map[string]api.QueryValues{}
	for _, pair := range c.Query {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, nil, usageError("--query takes NAME=VALUE")
		}
		query[name] = append(query[name], value)
	}
	headers, err = readHeaders(c.Headers)
	return query, headers, err
}

// readHeaders takes each as "NAME: VALUE" or NAME=VALUE. A name can hold neither mark.
func readHeaders(pairs []string) (map[string]string, error) {
	headers := map[string]string{}
	for _, pair := range pairs {
		i := strings.IndexAny(pair, ":=")
		if _, twice := headers[pair[:max(i, 0)]]; i < 0 || twice {
			return nil, usageError("--header takes 'NAME: VALUE', once for each name")
		}
		headers[pair[:i]] = strings.TrimSpace(pair[i+1:])
	}
	return headers, nil
}

// outcome prints a reply that has a status, and exits as that status says.
func (s *session) outcome(reply any, status api.Status, draw func(*page)) error {
	if err := s.show(reply, draw); err != nil {
		return err
	}
	switch status {
	case api.Succeeded, api.Allowed:
		return nil
	case api.PendingApproval, api.Approved, api.Running, api.NeedsInput:
		return exitCode(exitWaiting)
	case api.Failed, api.Refused, api.NotSent, api.Denied, api.Expired, api.Cancelled:
		return exitCode(exitFailed)
	default:
		return exitCode(exitUnknown)
	}
}

// outside adds what an app said, behind a bar.
func (p *page) outside(o *api.Outside) {
	if o == nil {
		return
	}
	p.line("%s says:", o.Source)
	var words page
	if texts, plain := textsOf(o.Result); plain {
		words.text.WriteString(strings.Join(texts, "\n"))
	} else if o.Result != nil {
		words.json(o.Result)
	} else {
		words.json(o)
	}
	p.quote(words.text.String())
	p.err = words.err
}

// textsOf returns the texts of an MCP result that is nothing but text.
func textsOf(result []byte) (texts []string, plain bool) {
	var parsed struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	if json.Unmarshal(result, &parsed) != nil {
		return nil, false
	}
	for _, block := range parsed.Content {
		if block.Type != "text" {
			return nil, false
		}
		texts = append(texts, block.Text)
	}
	return texts, len(texts) > 0
}
