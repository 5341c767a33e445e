package connection

import (
	"context"
	"strings"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/restclient"
)

// overrides holds every badge that is not simply the app's claim, by Entry.Label.
// Most connections have none. It also remembers guarded tools that have left the
// list, so that none comes back less guarded.
type overrides struct {
	Tools map[string]override `json:"tools"`
	// Wary is set once too many absent tools had to be forgotten. Every tool
	// that appears from then on needs approval until an admin says otherwise.
	Wary bool `json:"wary,omitzero"`
}

type override struct {
	Access api.Access `json:"access"`
	// By is empty for a hold, which Liaison itself puts on a tool.
	By     string `json:"by,omitzero"`
	ByName string `json:"by_name,omitzero"`
	// Withdrawn says that the app no longer makes the stored claim to be read-only.
	Withdrawn bool `json:"withdrawn,omitzero"`
}

var hold = override{Access: api.NeedsApproval}

// Badge is how guarded a tool is, and why.
type Badge struct {
	Access api.Access
	// Claims says that the app calls the tool read-only.
	Claims    bool
	By        string
	ByName    string
	overruled bool
}

// Loosened reports whether an admin lets a write run without approval.
func (b Badge) Loosened() bool { return b.Access == api.ReadOnly && !b.Claims }

// Held reports whether the tool is guarded only because it used to be.
func (b Badge) Held() bool { return b.Claims && b.overruled && b.By == "" }

// Describe is the tool's name and badge on the wire, without the app's words.
func (b Badge) Describe(e Entry) api.Tool {
	return api.Tool{
		Name: e.Name, Method: e.Method, Path: e.Path, Access: b.Access,
		ClaimsReadOnly: b.Claims, SetBy: b.By, SetByName: b.ByName, Loosened: b.Loosened(), Held: b.Held(),
	}
}

func claimed(readOnly bool) Badge {
	if readOnly {
		return Badge{Access: api.ReadOnly, Claims: true}
	}
	return Badge{Access: api.NeedsApproval}
}

// overrule applies what an admin said. Of two things said, the more guarded stands.
func (b Badge) overrule(o override) Badge {
	if !b.overruled || restclient.Guardedness(o.Access) > restclient.Guardedness(b.Access) {
		b.Access, b.By, b.ByName, b.overruled = o.Access, o.By, o.ByName, true
	}
	b.Claims = b.Claims && !o.Withdrawn
	return b
}

func (b Badge) underRules(rules []api.AccessRule, t restclient.Target) Badge {
	if rule, ok := restclient.Rule(rules, t); ok {
		return b.overrule(override{Access: rule.Access, By: rule.SetBy, ByName: rule.SetByName})
	}
	return b
}

func (o *overrides) badge(e Entry) Badge {
	b := claimed(e.ReadOnly)
	if said, ok := o.Tools[e.Label()]; ok {
		return b.overrule(said)
	}
	return b
}

// Badges returns the function that gives the badge of each of a connection's tools.
func (b *Book) Badges(ctx context.Context, c Connection) (func(Entry) Badge, error) {
	o, err := root[overrides](ctx, b, c.Workspace, c.Overrides)
	return func(e Entry) Badge {
		if e.Method == "" || len(c.Rules) == 0 {
			return o.badge(e)
		}
		return o.badge(e).underRules(c.Rules, restclient.Sample(e.Method, e.Path))
	}, err
}

// Aim is what a step is for: a stored tool, if any, and its badge.
type Aim struct {
	// Tool has no Name for a request that the API's document does not describe.
	Tool  Tool
	Badge Badge
	// Target is where a request to an API goes.
	Target restclient.Target
}

// Aim finds what a step is for. An MCP tool that is not in the stored list is
// store.ErrNotFound.
func (b *Book) Aim(ctx context.Context, c Connection, step api.Step) (Aim, error) {
	o, err := root[overrides](ctx, b, c.Workspace, c.Overrides)
	if err != nil {
		return Aim{}, err
	}
	if c.Type == api.TypeAPI {
		return b.aimAtAPI(ctx, c, o, step)
	}
	t, err := b.Tool(ctx, c, step.Tool)
	return Aim{Tool: t, Badge: o.badge(t.Entry)}, err
}

func (b *Book) aimAtAPI(ctx context.Context, c Connection, o *overrides, step api.Step) (Aim, error) {
	target, err := restclient.Resolve(c.URL, step.Method, step.Path)
	if err != nil {
		return Aim{}, err
	}
	r, err := b.routes(ctx, c, o)
	if err != nil {
		return Aim{}, err
	}
	aim := Aim{Target: target, Badge: claimed(restclient.DefaultAccess(target.Method) == api.ReadOnly)}
	aim.Tool.Method, aim.Tool.Path = target.Method, api.Unlisted
	// A guard holds for every operation that the request might be; a loosening
	// only for the one that it surely is.
	apply := func(id int, mayLoosen bool) {
		if said, ok := o.Tools[r.entries[id].Label()]; ok && (mayLoosen || said.Access != api.ReadOnly) {
			aim.Badge = aim.Badge.overrule(said)
		}
	}
	match := r.Match(target)
	for _, id := range match.Maybe {
		apply(id, false)
	}
	if match.Found {
		apply(match.ID, match.Sure)
		if name := r.entries[match.ID].Name; name != "" {
			aim.Tool, err = b.Tool(ctx, c, name)
		}
	}
	aim.Badge = aim.Badge.underRules(c.Rules, target)
	return aim, err
}

// routes matches requests to an API's operations, and to the guarded ones that
// have left its document, which have no Name.
type routes struct {
	restclient.Routes
	entries []Entry
}

func (b *Book) routes(ctx context.Context, c Connection, o *overrides) (*routes, error) {
	return cached(b.cache, cacheKey{ref: c.List, with: "routes/" + c.Overrides}, func() (*routes, int, error) {
		index, err := b.Index(ctx, c)
		if err != nil {
			return nil, 0, err
		}
		r, listed := &routes{}, make(map[string]bool, len(index.Entries))
		add := func(name, method, path string) {
			r.Add(len(r.entries), method, path)
			r.entries = append(r.entries, Entry{Name: name, Method: method, Path: path})
		}
		for _, e := range index.Entries {
			add(e.Name, e.Method, e.Path)
			listed[e.Label()] = true
		}
		for label := range o.Tools {
			if method, path, _ := strings.Cut(label, " "); !listed[label] {
				add("", method, path)
			}
		}
		return r, len(r.entries) * entryBytes, nil
	})
}
