package console

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/liaison/liaison/shared/api"
)

const toolsPerPage = 50

type toolsView struct {
	connectionView
	// Refreshed is set in the reply to a refresh.
	Refreshed *api.Differences
}

// Seen is the tool list's version as the admin saw it, for the override form.
func (t toolsView) Seen() string { return t.Connection.RefreshedAt.Format(time.RFC3339Nano) }

func showTools(v *visit) error { return v.showTools(nil) }

func (v *visit) showTools(refreshed *api.Differences) error {
	in := api.ReadResourceInput{Q: v.field("q"), Access: api.Access(v.field("show")), Next: v.field("next"), Limit: toolsPerPage}
	view, err := v.connection("", in)
	if err != nil {
		return err
	}
	if !view.Connection.Can.Use {
		return showSettings(v)
	}
	return v.render("tools", view.Connection.Name, toolsView{view, refreshed})
}

func refreshTools(v *visit) error {
	differences, err := ask(v, api.RefreshTools, api.HandleInput{Handle: v.handle()})
	if err != nil {
		return v.refused(err, showTools)
	}
	return v.showTools(&differences)
}

func setAccess(v *visit) error {
	in := api.SetToolAccessInput{Handle: v.handle(), Tools: v.Form["tools"], Access: api.Access(v.field("access"))}
	var err error
	if in.RefreshedAt, err = time.Parse(time.RFC3339Nano, v.field("seen")); err != nil || len(in.Tools) == 0 {
		return v.refused(api.Errorf(api.CodeInvalid, "Select at least one tool, then choose its access."), showTools)
	}
	if _, err := ask(v, api.SetToolAccess, in); err != nil {
		return v.refused(err, showTools)
	}
	back := v.connectionPath("")
	if v.Form.Has("name") {
		back += "/tool"
	}
	to := url.URL{Path: back, RawQuery: v.r.URL.RawQuery}
	return v.done(fmt.Sprintf("%s set to %s.", count(len(in.Tools), "tool"), strings.ToLower(badgeOf(in.Access).Label)), to.String())
}
