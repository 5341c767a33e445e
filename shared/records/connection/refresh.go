package connection

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
)

// maxOverrides bounds what an app can make Liaison remember by renaming tools.
const maxOverrides = 5 * api.MaxTools

// List is a tool list that has been stored, and is not yet in use.
type List struct {
	ref   string
	index *Index
}

// PutList stores tools, whose names are distinct, as a new version. If the
// connection's current list is the same, nothing is written.
func (b *Book) PutList(ctx context.Context, c Connection, tools []Tool, skipped []api.Skipped) (List, error) {
	if len(tools) > api.MaxTools {
		return List{}, api.Errorf(api.CodeLimitReached, "The app has %d tools, over the limit of %d.", len(tools), api.MaxTools)
	}
	current, err := b.Index(ctx, c)
	if err != nil {
		return List{}, err
	}
	index := newIndex(tools, skipped)
	if slices.Equal(index.Entries, current.Entries) && slices.Equal(index.Skipped, current.Skipped) {
		return List{c.List, index}, nil
	}
	ref, err := b.putVersion(ctx, c, index, tools)
	return List{ref, index}, err
}

// UseList points c at a list, and says what differs. It belongs in the change of
// an Update or a Create, whose one write makes the list and its guards take hold
// together.
//
// No known tool becomes less guarded here: one that now claims to be read-only is
// held, and one that changed or left loses an admin's loosening.
func (b *Book) UseList(ctx context.Context, c *Connection, list List) (api.Differences, error) {
	var diff api.Differences
	err := b.editOverrides(ctx, c, func(old *Index, was, o *overrides) error {
		diff = compare(old, list.index)
		carryOver(old, list.index, was, o)
		for _, e := range list.index.Entries {
			if o.badge(e).Held() {
				diff.Held = append(diff.Held, e.Name)
			}
		}
		return nil
	})
	c.List, c.Tools, c.RefreshedAt = list.ref, len(list.index.Entries), b.now().UTC().Truncate(time.Millisecond)
	c.Drifted, c.Problem = false, ""
	return diff, err
}

// ByName returns the entries by name.
func (x *Index) ByName() map[string]Entry {
	entries := make(map[string]Entry, len(x.Entries))
	for _, e := range x.Entries {
		entries[e.Name] = e
	}
	return entries
}

func compare(old, next *Index) api.Differences {
	diff := api.Differences{Added: []string{}, Removed: []string{}, Changed: []string{}, Skipped: next.Skipped}
	before, after := old.ByName(), next.ByName()
	for _, e := range next.Entries {
		if was, known := before[e.Name]; !known {
			diff.Added = append(diff.Added, e.Name)
		} else if was.Digest != e.Digest {
			diff.Changed = append(diff.Changed, e.Name)
		}
	}
	for _, e := range old.Entries {
		if _, stays := after[e.Name]; !stays {
			diff.Removed = append(diff.Removed, e.Name)
		}
	}
	return diff
}

// carryOver makes o, a copy of was, fit the next list.
func carryOver(old, next *Index, was, o *overrides) {
	before, after := old.ByName(), next.ByName()
	for _, e := range old.Entries {
		badge, said := was.badge(e), was.Tools[e.Label()]
		switch {
		case badge.Loosened() && after[e.Name].Digest != e.Digest:
			o.Tools[e.Label()] = hold
		case badge.By == "" && badge.Access != api.ReadOnly:
			o.Tools[e.Label()] = hold
		case said.Withdrawn:
			said.Withdrawn = false
			o.Tools[e.Label()] = said
		}
		if e.Method != "" && o.Tools[e.Label()] == hold {
			delete(o.Tools, e.Label()) // an operation's method cannot make a new claim
		}
	}
	listed := make(map[string]bool, len(next.Entries))
	for _, e := range next.Entries {
		listed[e.Label()] = true
		_, known := before[e.Name]
		said, overridden := o.Tools[e.Label()]
		switch {
		case said == hold && !e.ReadOnly:
			delete(o.Tools, e.Label())
		case o.Wary && !known && !overridden && e.ReadOnly:
			o.Tools[e.Label()] = hold
		}
	}
	if len(o.Tools) > maxOverrides {
		o.Wary = true
		maps.DeleteFunc(o.Tools, func(label string, said override) bool { return said == hold && !listed[label] })
	}
}

// NoteDrift compares an app's live tools with c's stored ones, as the change of
// an Update. It flags any difference, and at once guards each tool that stopped
// claiming to be read-only or changed under a loosening. It returns their names.
func (b *Book) NoteDrift(ctx context.Context, c *Connection, tools []Tool) ([]string, error) {
	var guarded []string
	err := b.editOverrides(ctx, c, func(stored *Index, was, o *overrides) error {
		live := newIndex(tools, nil)
		diff := compare(stored, live)
		c.Drifted = len(diff.Added)+len(diff.Removed)+len(diff.Changed) > 0
		now := live.ByName()
		for _, e := range stored.Entries {
			// A tool that the app has stopped listing has stopped claiming too.
			badge, current := was.badge(e), now[e.Name]
			if badge.Access == api.ReadOnly && (badge.Loosened() || !current.ReadOnly) && current.Digest != e.Digest &&
				!was.Tools[e.Label()].Withdrawn {
				o.Tools[e.Label()] = override{Access: api.NeedsApproval, Withdrawn: e.ReadOnly}
				guarded = append(guarded, e.Name)
			}
		}
		return nil
	})
	return guarded, err
}

// SetAccess overrides the badges of the named tools, as the change of an Update.
// Only an admin may let a tool run without approval against the app's word, or
// change what someone else has set or Liaison holds.
func (b *Book) SetAccess(ctx context.Context, c *Connection, p access.Person, names []string, to api.Access) error {
	return b.editOverrides(ctx, c, func(index *Index, was, o *overrides) error {
		entries := index.ByName()
		for _, name := range names {
			e, ok := entries[name]
			if !ok {
				return api.Errorf(api.CodeNotFound, "The connection has no tool %.80q, so nothing was changed.", name)
			}
			claims, withdrawn := was.badge(e).Claims, was.Tools[e.Label()].Withdrawn
			if to == api.ReadOnly && !claims {
				if err := p.MayAdminister("let a write run without approval"); err != nil {
					return err
				}
			}
			if said, set := was.Tools[e.Label()]; set && said.By != p.ID {
				if err := p.MayAdminister("change a tool that an admin has set, or that is held"); err != nil {
					return err
				}
			}
			o.Tools[e.Label()] = override{Access: to, By: p.ID, ByName: p.Name, Withdrawn: withdrawn}
			if to == claimed(e.ReadOnly).Access && !withdrawn && len(c.Rules) == 0 {
				delete(o.Tools, e.Label())
			}
		}
		return nil
	})
}

// editOverrides lets edit change a copy of c's overrides, and points c at a new
// version if it did.
func (b *Book) editOverrides(ctx context.Context, c *Connection, edit func(index *Index, was, next *overrides) error) error {
	index, err := b.Index(ctx, *c)
	if err != nil {
		return err
	}
	was, err := root[overrides](ctx, b, c.Workspace, c.Overrides)
	if err != nil {
		return err
	}
	next := &overrides{Tools: map[string]override{}, Wary: was.Wary}
	maps.Copy(next.Tools, was.Tools)
	switch err := edit(index, was, next); {
	case err != nil || maps.Equal(next.Tools, was.Tools) && next.Wary == was.Wary:
		return err
	case len(next.Tools) == 0 && !next.Wary:
		c.Overrides = ""
		return nil
	}
	c.Overrides, err = b.putVersion(ctx, *c, next, nil)
	return err
}
