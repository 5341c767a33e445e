package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

func putCredential(v *visit) error {
	in := api.PutCredentialInput{Handle: v.handle()}
	if typed := v.credentials(); len(typed) > 0 {
		in.Credential = typed[0]
	}
	if _, err := ask(v, api.PutCredential, in); err != nil {
		return v.refused(err, showSettings)
	}
	return v.done("The credential is saved. It holds from the next call.", v.connectionPath("/settings"))
}

func deleteCredential(v *visit) error {
	if _, err := ask(v, api.DeleteCredential, api.DeleteCredentialInput{Handle: v.handle(), Name: v.field("name")}); err != nil {
		return v.refused(err, showSettings)
	}
	return v.done("The credential is deleted.", v.connectionPath("/settings"))
}

func showAPI(v *visit) error {
	view, err := v.connection("api", api.ReadResourceInput{Limit: 1})
	if err != nil {
		return err
	}
	if view.Connection.Type != api.TypeAPI || !view.Connection.Can.Edit {
		return errNoPage
	}
	return v.render("api", view.Connection.Name, view)
}

// updateAPI changes what was filled in, and keeps the rest.
func updateAPI(v *visit) error {
	settings, err := v.apiSettings()
	if err != nil {
		return v.refused(err, showAPI)
	}
	in := api.UpdateAPIInput{Handle: v.handle(), Headers: settings.Headers, OpenAPI: settings.OpenAPI}
	if settings.Docs != "" {
		in.Docs = &settings.Docs
	}
	reply, err := ask(v, api.UpdateAPI, in)
	if err != nil {
		return v.refused(err, showAPI)
	}
	return v.done(fmt.Sprintf("Saved. Operations: %d added, %d removed, %d changed.", len(reply.Added), len(reply.Removed), len(reply.Changed)), v.connectionPath(""))
}

// setRules adds, replaces or, with no access, deletes one rule.
func setRules(v *visit) error {
	view, err := v.connection("api", api.ReadResourceInput{Limit: 1})
	if err != nil {
		return err
	}
	rule := api.AccessRule{Method: v.field("method"), Path: v.field("path"), Access: api.Access(v.field("access"))}
	rules := slices.DeleteFunc(view.Rules, func(r api.AccessRule) bool { return r.Method == rule.Method && strings.EqualFold(r.Path, rule.Path) })
	if rule.Access != "" {
		rules = append(rules, rule)
	}
	if _, err := ask(v, api.SetAccessRules, api.SetAccessRulesInput{Handle: v.handle(), Rules: rules}); err != nil {
		return v.refused(err, showAPI)
	}
	return v.done("The rules are saved. They hold from the next call.", v.connectionPath("/api"))
}
