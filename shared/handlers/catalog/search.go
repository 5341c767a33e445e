package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/search"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/turn"
)

const (
	usualHits     = 8
	mostHits      = 50
	maxQueryBytes = 1000
	// readers bounds the reads that one search has under way.
	readers = 16
)

// SearchTools is the function search-tools.
func SearchTools() action.Function { return action.Bind(api.SearchTools, New, (*Service).search) }

// shelf is one connection's tools, ready to be searched.
type shelf struct {
	conn    connection.Connection
	entries []connection.Entry
	badge   func(connection.Entry) connection.Badge
}

func (s *Service) search(ctx context.Context, caller access.Caller, in api.SearchToolsInput) (reply api.SearchToolsReply, err error) {
	p, all, err := s.visible(ctx, caller)
	if err != nil {
		return reply, err
	}
	if strings.TrimSpace(in.Q) == "" || len(in.Q) > maxQueryBytes {
		return reply, api.Errorf(api.CodeInvalid, `"q" must be a few words, of up to %d bytes.`, maxQueryBytes)
	}
	t, err := turn.Require(p, in.Turn)
	size, sizeErr := api.PageInput{Limit: in.Limit}.Size(usualHits, mostHits)
	if err = cmp.Or(err, sizeErr); err != nil {
		return reply, err
	}
	all = slices.DeleteFunc(all, func(c connection.Connection) bool {
		return !p.Can(c.Sharing).Use || in.Connection != "" && c.Handle != in.Connection
	})
	if in.Connection != "" && len(all) == 0 {
		return reply, s.book.NoSuch(ctx, p, in.Connection)
	}
	shelves, indexes, err := s.shelves(ctx, all)
	if err != nil {
		return reply, err
	}
	read := map[string]connection.Connection{}
	for _, hit := range search.Search(indexes, in.Q) {
		from := shelves[hit.Index]
		entry := from.entries[hit.Doc]
		if badge := from.badge(entry); badge.Access != api.Off {
			reply.Tools = append(reply.Tools, api.FoundTool{Connection: from.conn.Handle, Tool: badge.Describe(entry)})
			read[from.conn.Handle] = from.conn
		}
		if len(reply.Tools) == size {
			break
		}
	}
	var g errgroup.Group
	g.SetLimit(readers)
	g.Go(func() error { return s.env.Marks().Mark(ctx, t, slices.Collect(maps.Keys(read))...) })
	for i, found := range reply.Tools {
		g.Go(func() error {
			stored, err := s.book.Tool(ctx, read[found.Connection], found.Name)
			reply.Tools[i].Tool = withWords(found.Tool, stored)
			return err
		})
	}
	err = g.Wait()
	trim(reply.Tools)
	return reply, err
}

// trim keeps the reply within a model's page. The best tools keep their schemas;
// read_resource has those of the rest.
func trim(tools []api.FoundTool) {
	room := modelBytes
	for i := range tools {
		t := &tools[i]
		t.Description, t.OutputSchema = start(t.Description, modelBytes/mostHits), nil
		if room -= len(t.Description) + len(t.InputSchema); room < 0 {
			t.InputSchema = nil
		}
	}
}

func (s *Service) shelves(ctx context.Context, conns []connection.Connection) ([]shelf, []*search.Index, error) {
	shelves, indexes := make([]shelf, len(conns)), make([]*search.Index, len(conns))
	var g errgroup.Group
	g.SetLimit(readers)
	for i, c := range conns {
		g.Go(func() error {
			list, err := s.book.Index(ctx, c)
			if err != nil {
				return err
			}
			badge, err := s.book.Badges(ctx, c)
			shelves[i], indexes[i] = shelf{c, list.Entries, badge}, s.index(c.List, list.Entries)
			return err
		})
	}
	return shelves, indexes, g.Wait()
}

func (s *Service) index(version string, entries []connection.Entry) *search.Index {
	index, ok := s.indexes.Get(version)
	if !ok {
		docs := make([]search.Doc, len(entries))
		for i, e := range entries {
			docs[i] = search.Doc{Name: e.Name, Path: e.Path, Title: e.Title, Description: e.Description}
		}
		index = search.NewIndex(docs)
		s.indexes.Add(version, index)
	}
	return index
}
