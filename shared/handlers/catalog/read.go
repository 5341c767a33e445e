package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/turn"
)

const (
	usualTools = 50
	mostTools  = 200
	// modelBytes is about 12,000 tokens. A person's page need only fit in a reply.
	modelBytes  = 48 << 10
	personBytes = 2 << 20
)

// ReadResource is the function read-resource.
func ReadResource() action.Function { return action.Bind(api.ReadResource, New, (*Service).read) }

func (s *Service) read(ctx context.Context, caller access.Caller, in api.ReadResourceInput) (api.Resource, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MaySee)
	if api.CodeOf(err) == api.CodeNotFound && p.Known() {
		err = s.book.NoSuch(ctx, p, in.Handle)
	}
	if err != nil {
		return api.Resource{}, err
	}
	var page api.Resource
	if page.Connection, err = s.view(ctx, p, c); err != nil {
		return page, err
	}
	if can := page.Connection.Can; !can.Use && !can.Edit {
		page.Message = "This is another person's connection. You can disconnect or remove it, but not see or use its tools."
		return page, nil
	}
	page.Message = howToCall(page.Connection)
	if in.Brief {
		return page, s.fill(ctx, p, c, in, &page)
	}
	t, err := turn.Require(p, in.Turn)
	if err == nil {
		err = s.fill(ctx, p, c, in, &page)
	}
	if err == nil {
		err = s.env.Marks().Mark(ctx, t, c.Handle)
	}
	return page, err
}

// place is where a page starts: so far into the documentation, then at a tool.
type place struct{ docs, tool int }

// cursor names the versions that it counts in, so that a refresh between two
// pages cannot make a reader skip a tool.
func (at place) cursor(c connection.Connection) string {
	return fmt.Sprintf("%d.%d.%.4s%.4s", at.docs, at.tool, c.List, c.Docs)
}

func placeOf(next string, c connection.Connection) (at place, err error) {
	if next == "" {
		return at, nil
	}
	if _, err := fmt.Sscanf(next, "%d.%d.", &at.docs, &at.tool); err != nil || at.docs < 0 || at.tool < 0 {
		return at, api.Errorf(api.CodeInvalid, `"next" is not one that read-resource gave. Pass it as it came, or leave it out.`)
	}
	if next != at.cursor(c) {
		return at, api.Errorf(api.CodeConflict, `The connection's tools have changed since the last page. Start again, without "next".`)
	}
	return at, nil
}

// fill puts one page of documentation and tools in page.
func (s *Service) fill(ctx context.Context, p access.Person, c connection.Connection, in api.ReadResourceInput, page *api.Resource) error {
	at, err := placeOf(in.Next, c)
	size, sizeErr := api.PageInput{Limit: in.Limit}.Size(usualTools, mostTools)
	if err = cmp.Or(err, sizeErr); err != nil {
		return err
	}
	tools, skipped, err := s.matching(ctx, c, in)
	if err != nil {
		return err
	}
	if page.Total = len(tools); in.Next == "" && !in.Brief {
		page.Skipped, page.Rules = skipped, c.Rules
	}
	room := modelBytes
	if p.Present() {
		room = personBytes
	}
	if !in.Brief && in.Tool+in.Q+string(in.Access) == "" {
		docs, err := s.book.Docs(ctx, c)
		if err != nil {
			return err
		}
		page.Docs = start(docs[min(at.docs, len(docs)):], room)
		if at.docs, room = at.docs+len(page.Docs), room-len(page.Docs); at.docs < len(docs) {
			page.Next = at.cursor(c)
			return nil
		}
	}
	tools = tools[min(at.tool, len(tools)):]
	if page.Tools = tools[:min(size, len(tools))]; !in.Brief {
		page.Tools, err = s.describe(ctx, p, c, page.Tools, room)
	}
	if at.tool += len(page.Tools); len(page.Tools) < len(tools) {
		page.Next = at.cursor(c)
	}
	return err
}

// start returns as much of text as fits in room, in whole lines if it can.
func start(text string, room int) string {
	if len(text) <= room {
		return text
	}
	if end := strings.LastIndexByte(text[:room], '\n'); end > room/2 {
		return text[:end+1]
	}
	for !utf8.RuneStart(text[room]) {
		room--
	}
	return text[:room]
}

// matching lists the names and badges of the tools that in asks for.
func (s *Service) matching(ctx context.Context, c connection.Connection, in api.ReadResourceInput) ([]api.Tool, []api.Skipped, error) {
	index, err := s.book.Index(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	badge, err := s.book.Badges(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	words := strings.Fields(strings.ToLower(in.Q))
	var tools []api.Tool
	for _, e := range index.Entries {
		if in.Tool != "" && e.Name != in.Tool || !mentions(e, words) {
			continue
		}
		if b := badge(e); in.Access == "" || in.Access == b.Access {
			tools = append(tools, b.Describe(e))
		}
	}
	if in.Tool != "" && len(tools) == 0 {
		return nil, nil, s.book.NoSuchTool(ctx, c, in.Tool)
	}
	return tools, index.Skipped, nil
}

func mentions(e connection.Entry, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join([]string{e.Name, e.Method, e.Path, e.Title, e.Description}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// describe adds the app's words to as many tools as fit in room, and to one at
// least. A model is not shown the words of a tool that is off.
func (s *Service) describe(ctx context.Context, p access.Person, c connection.Connection, tools []api.Tool, room int) ([]api.Tool, error) {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name
	}
	stored, err := s.book.Tools(ctx, c, names)
	if err != nil {
		return nil, err
	}
	for i, t := range stored {
		if tools[i].Access == api.Off && !p.Present() {
			continue
		}
		if room -= len(t.Title) + len(t.Description) + len(t.InputSchema) + len(t.OutputSchema); room < 0 && i > 0 {
			return tools[:i], nil
		}
		tools[i] = withWords(tools[i], t)
	}
	return tools, nil
}

// howToCall tells an assistant how to write a step for c.
func howToCall(c api.Connection) string {
	say := []string{"Call these tools with use_mcp_tool."}
	if c.Type == api.TypeAPI {
		say = []string{"Call this API with call_api_endpoint, giving a method and a path under its base URL."}
		if c.Auth != "" || c.SignIn == api.SignInOAuth {
			say = append(say, "Liaison signs every request in by itself, so send no credential.")
		}
	}
	say = append(say, "What is read_only runs at once, and what is needs_approval waits for a person.")
	for _, v := range c.Credentials {
		say = append(say, fmt.Sprintf("Write ${%s} for that credential; it may go in: %s.", v.Name, api.JoinPlaces(v.Allow, ", ")))
	}
	switch c.Status {
	case api.NeedsSignIn:
		say = append(say, "It needs a sign-in before it can be called.")
	case api.Disconnected:
		say = append(say, "It is disconnected, and cannot be called until an admin reconnects it.")
	default:
	}
	return strings.Join(say, " ")
}
