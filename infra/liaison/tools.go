package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

func init() {
	register[toolsCmd](groupUse, "tools", "List a connection's tools, or show one with its schema.")
	register[searchCmd](groupUse, "search", "Find tools across connections.")
	register[overrideCmd](groupConnect, "override", "Set whether tools run at once, need approval or are off.")
	register[refreshCmd](groupConnect, "refresh", "Read an app's tools again, and show what changed.")
}

// turnFlag is on each command that prints an app's words. Without it, all of a
// person's commands are one long turn.
type turnFlag struct {
	Turn string `env:"LIAISON_TURN" default:"command-line" help:"The turn that this belongs to."`
}

type toolsCmd struct {
	Handle string     `arg:"" help:"The connection."`
	Tool   string     `arg:"" optional:"" help:"One tool or operation."`
	Match  string     `placeholder:"WORDS" help:"Only tools that mention these words."`
	Access api.Access `help:"Only read_only, needs_approval or off."`
	In     turnFlag   `embed:""`
}

func (c *toolsCmd) Run(ctx context.Context, s *session) error {
	in := api.ReadResourceInput{Handle: c.Handle, Tool: c.Tool, Q: c.Match, Access: c.Access, Turn: c.In.Turn}
	var all api.Resource
	tools, _, err := collect(api.PageInput{}, func(page api.PageInput) ([]api.Tool, string, error) {
		in.Next, in.Limit = page.Next, page.Limit
		out, err := do(ctx, s, api.ReadResource, in)
		if page.Next == "" {
			all = out
		} else {
			all.Docs += out.Docs
		}
		return out.Tools, out.Next, err
	})
	if err != nil {
		return err
	}
	all.Tools, all.Next = tools, ""
	return s.show(all, func(p *page) { p.resource(all, c.Tool != "") })
}

func (p *page) resource(r api.Resource, inFull bool) {
	p.table("TOOL ACCESS ABOUT", rows(r.Tools, toolCells))
	if inFull {
		for _, tool := range r.Tools {
			p.quote(tool.Description)
			if tool.InputSchema != nil {
				p.json(tool.InputSchema)
			}
		}
		return
	}
	for _, rule := range r.Rules {
		p.line("Rule: %s %s is %s.", rule.Method, rule.Path, rule.Access)
	}
	p.skipped(r.Skipped)
	if r.Connection.Type == api.TypeAPI {
		p.line("%s", r.Message)
		p.quote(r.Docs)
	}
}

func toolCells(t api.Tool) []string {
	access := string(t.Access)
	switch {
	case t.Loosened:
		access += " (loosened by " + cmp.Or(t.SetByName, t.SetBy) + ")"
	case t.Held:
		access += " (held: the app now says read-only)"
	}
	about := cmp.Or(t.Description, t.Title)
	if route := t.Method + " " + t.Path; t.Method != "" && route != t.Name {
		about = route + "  " + about
	}
	return []string{t.Name, access, excerpt(about)}
}

func (p *page) skipped(list []api.Skipped) {
	for _, skipped := range list {
		p.line("Skipped %q: %s", skipped.Name, skipped.Reason)
	}
}

type searchCmd struct {
	Words      []string `arg:"" sep:"none" help:"What you want to do."`
	Connection string   `placeholder:"HANDLE" help:"Search this connection alone."`
	Limit      int      `help:"Most tools to print."`
	In         turnFlag `embed:""`
}

func (c *searchCmd) Run(ctx context.Context, s *session) error {
	in := api.SearchToolsInput{Q: strings.Join(c.Words, " "), Connection: c.Connection, Limit: c.Limit, Turn: c.In.Turn}
	return perform(ctx, s, api.SearchTools, in, func(p *page, out api.SearchToolsReply) {
		p.table("CONNECTION TOOL ACCESS ABOUT", rows(out.Tools, func(t api.FoundTool) []string {
			return append([]string{t.Connection}, toolCells(t.Tool)...)
		}))
	})
}

type overrideCmd struct {
	Handle string     `arg:"" help:"The connection."`
	Access api.Access `arg:"" help:"read_only, needs_approval or off."`
	Tools  []string   `arg:"" sep:"none" help:"The tools."`
}

func (c *overrideCmd) Run(ctx context.Context, s *session) error {
	in := api.SetToolAccessInput{Handle: c.Handle, Access: c.Access, Tools: c.Tools}
	return perform(ctx, s, api.SetToolAccess, in, func(p *page, _ api.ConnectionReply) {
		p.line("Now %s: %s", c.Access, strings.Join(c.Tools, ", "))
	})
}

type refreshCmd struct {
	Handle string `arg:"" help:"The connection."`
}

func (c *refreshCmd) Run(ctx context.Context, s *session) error {
	return perform(ctx, s, api.RefreshTools, api.HandleInput{Handle: c.Handle}, (*page).differences)
}

func (p *page) differences(out api.Differences) {
	var table [][]string
	add := func(change string, tools []string) {
		table = append(table, rows(tools, func(name string) []string { return []string{name, change} })...)
	}
	add("added", out.Added)
	add("removed", out.Removed)
	add("changed", out.Changed)
	add("held: the app now says read-only, and an override can agree", out.Held)
	if len(table) == 0 {
		p.line("No tool has changed.")
	} else {
		p.table("TOOL CHANGE", table)
	}
	p.skipped(out.Skipped)
}
