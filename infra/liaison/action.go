package main

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[actionCmd](groupManage, "action", "Run any action of the API with JSON input, or list them.")
}

type actionCmd struct {
	Name  string `arg:"" optional:"" help:"The action, such as guard-change."`
	Input string `arg:"" optional:"" default:"{}" help:"Its input: JSON, @FILE or -."`
}

func (c *actionCmd) Run(ctx context.Context, s *session) error {
	actions := slices.DeleteFunc(api.Actions(), func(a *api.Action) bool { return a.Raw || a.Caller == api.System })
	if c.Name == "" {
		return listActions(s, actions)
	}
	i := slices.IndexFunc(actions, func(a *api.Action) bool { return a.Name == c.Name })
	if i < 0 {
		return usageError("there is no action " + c.Name + "; liaison action lists them")
	}
	input, err := s.jsonValue("the input", c.Input)
	if err != nil {
		return err
	}
	if jsontext.Value(input).Kind() != '{' {
		return usageError("the input must be a JSON object")
	}
	out, err := do(ctx, s, api.Op[jsontext.Value, jsontext.Value]{Action: actions[i]}, input)
	var reply struct {
		Status api.Status `json:"status"`
	}
	_ = json.Unmarshal(out, &reply, jsontext.AllowDuplicateNames(true)) // most replies have no status
	if reply.Status == "" {
		if err != nil {
			return err
		}
		reply.Status = api.Succeeded
	}
	return s.outcome(out, reply.Status, func(p *page) { p.json(out) })
}

func listActions(s *session, actions []*api.Action) error {
	summaries := map[string]string{}
	for _, a := range actions {
		summaries[a.Name] = a.Summary
	}
	return s.show(summaries, func(p *page) {
		p.table("ACTION DOES", rows(actions, func(a *api.Action) []string { return []string{a.Name, a.Summary} }))
	})
}
