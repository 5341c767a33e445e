package console

import (
	"slices"

	"github.com/liaison/liaison/shared/api"
)

type integrationsView struct {
	Connections []api.Connection
	// People is read only if some connection is another person's.
	People people
}

func listConnections(v *visit) error {
	if !v.Me.Can.SeeConnections {
		return v.render("guest", "Integrations", nil)
	}
	list, err := ask(v, api.ListConnections, api.Empty{})
	if err != nil {
		return err
	}
	view := integrationsView{Connections: list.Connections}
	slices.SortStableFunc(view.Connections, func(a, b api.Connection) int { return alphabetical(a.Name, b.Name) })
	if slices.ContainsFunc(view.Connections, func(c api.Connection) bool {
		return c.Scope == api.ScopePersonal && c.Owner != v.Me.Member.ID
	}) {
		if view.People, err = v.people(); err != nil {
			return err
		}
	}
	return v.render("integrations", "Integrations", view)
}

// connectionView is what the pages of one connection share.
type connectionView struct {
	api.Resource
	// Tab is the page's path under the connection's.
	Tab    string
	People people
	// RedirectURI is what an app's own OAuth settings must list.
	RedirectURI string
}

func (v *visit) handle() string { return v.r.PathValue("handle") }

// connectionPath is a page of this visit's connection. The API has accepted the
// handle by the time that anything leads there, so it is a slug.
func (v *visit) connectionPath(tab string) string { return connectionsPath + "/" + v.handle() + tab }

// connection reads the visit's connection, and of its tools what in asks for.
func (v *visit) connection(tab string, in api.ReadResourceInput) (connectionView, error) {
	in.Handle = v.handle()
	resource, err := ask(v, api.ReadResource, in)
	return connectionView{Resource: resource, Tab: tab, RedirectURI: v.env.BaseURL + api.OAuthCallbackPath}, err
}

// withoutTools asks for as little of the tool list as the API allows.
var withoutTools = api.ReadResourceInput{Brief: true, Limit: 1}

// showTab draws a page that needs the connection and the members, but no tools.
func (v *visit) showTab(tab string, prefill func(api.Connection)) error {
	view, err := v.connection(tab, withoutTools)
	if err != nil {
		return err
	}
	if view.People, err = v.people(); err != nil {
		return err
	}
	prefill(view.Connection)
	return v.render(tab, view.Connection.Name, view)
}

// suggest fills in a field, unless the form is being shown again as it was typed.
func (v *visit) suggest(name string, values ...string) {
	if !v.Form.Has(name) {
		v.Form[name] = values
	}
}

func showSharing(v *visit) error {
	return v.showTab("sharing", func(c api.Connection) {
		if v.Problem == nil {
			v.Form["scope"], v.Form["members"] = []string{string(c.Scope)}, c.Members
		}
	})
}

// sharing reads the fields of the "who" template.
func (v *visit) sharing() (api.Scope, []string) {
	scope := api.Scope(v.field("scope"))
	if scope != api.ScopeShared {
		return scope, nil
	}
	return scope, v.Form["members"]
}

func share(v *visit) error {
	in := api.ShareConnectionInput{Handle: v.handle()}
	in.Scope, in.Members = v.sharing()
	if _, err := ask(v, api.ShareConnection, in); err != nil {
		return v.refused(err, showSharing)
	}
	return v.done("Sharing is saved. It holds from the next call.", v.connectionPath("/sharing"))
}

func showSettings(v *visit) error { return v.showTab("settings", v.suggestOAuth) }

func disconnect(v *visit) error {
	reply, err := ask(v, api.Disconnect, api.HandleInput{Handle: v.handle()})
	if err != nil {
		return v.refused(err, showSettings)
	}
	return v.done(reply.Connection.Name+" is disconnected, and its sign-ins are deleted.", v.connectionPath("/settings"))
}

func remove(v *visit) error {
	if _, err := ask(v, api.RemoveConnection, api.HandleInput{Handle: v.handle()}); err != nil {
		return v.refused(err, showSettings)
	}
	return v.done("The connection is removed, with its sign-ins and its tool list.", connectionsPath)
}
