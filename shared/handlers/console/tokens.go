package console

import (
	"strconv"

	"github.com/liaison/liaison/shared/api"
)

type tokensView struct {
	Tokens []api.TokenInfo
	// Created is set only in the reply to the post that made it.
	Created *api.CreateTokenReply
	// Value is Created's token, and BaseURL is where it works.
	Value, BaseURL string
	// People are the members whose tokens an admin can list, and User is whose these are.
	People people
	User   string
}

func listTokens(v *visit) error { return v.showTokens(tokensView{}) }

func (v *visit) showTokens(view tokensView) error {
	view.BaseURL, view.User = v.env.BaseURL, v.field("user")
	list, err := ask(v, api.ListTokens, api.ListTokensInput{User: view.User})
	if err == nil && v.Me.Can.Administer {
		view.People, err = v.people()
	}
	// A new token can be shown only now, so nothing else may stop the page.
	if err != nil && view.Created == nil {
		return err
	}
	view.Tokens = list.Tokens
	return v.render("tokens", "Tokens", view)
}

func createToken(v *visit) error {
	days, err := strconv.Atoi(v.field("days"))
	if err != nil {
		return v.refused(api.Errorf(api.CodeInvalid, "Choose when the token expires."), listTokens)
	}
	created, err := ask(v, api.CreateToken, api.CreateTokenInput{Name: v.field("name"), Scope: api.TokenScope(v.field("scope")), ExpiresInDays: days})
	if err != nil {
		return v.refused(err, listTokens)
	}
	clear(v.Form)
	return v.showTokens(tokensView{Created: &created, Value: string(created.Token)})
}

func revokeToken(v *visit) error {
	if _, err := ask(v, api.RevokeToken, api.RevokeTokenInput{ID: v.r.PathValue("id"), User: v.field("user")}); err != nil {
		return v.refused(err, listTokens)
	}
	return v.done("The token is revoked.", withQuery(tokensPath, "user", v.field("user")))
}
