package console

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/liaison/liaison/shared/api"
)

func startAppSignIn(v *visit) error {
	link, err := ask(v, api.StartSignIn, api.HandleInput{Handle: v.handle()})
	if err != nil {
		return v.refused(err, showSettings)
	}
	return v.leave(link.URL)
}

// appSignedIn is where an app's window ends. It reports the connection's own
// status, since anyone can link to this address.
func appSignedIn(v *visit) error {
	view, err := v.connection("signed-in", withoutTools)
	if err != nil {
		return err
	}
	if view.Connection.Status != api.Connected {
		return v.redirect(v.connectionPath(""))
	}
	return v.render("signed-in", "Signed in", view)
}

func signOutOfApp(v *visit) error {
	if _, err := ask(v, api.SignOut, api.HandleInput{Handle: v.handle()}); err != nil {
		return v.refused(err, showSettings)
	}
	return v.done("Your sign-in to this app is deleted.", v.connectionPath("/settings"))
}

func setOAuth(v *visit) error {
	in := api.SetOAuthInput{Handle: v.handle()}
	settings, err := v.oauthSettings()
	if settings != nil {
		in.OAuthSettings = *settings
	}
	if err == nil {
		_, err = ask(v, api.SetOAuth, in)
	}
	if err != nil {
		return v.refused(err, showSettings)
	}
	return v.done("The OAuth settings are saved.", v.connectionPath("/settings"))
}

// oauthFields names the plain fields of the "oauth" template, for reading the
// form and for filling it in.
func oauthFields(o *api.OAuthOptions) (texts map[string]*string, flags map[string]*bool) {
	texts = map[string]*string{
		"client_id": &o.ClientID, "issuer": &o.Issuer, "grant": (*string)(&o.Grant),
		"authorize_url": &o.AuthorizeURL, "token_url": &o.TokenURL, "revoke_url": &o.RevokeURL,
		"key_id": &o.KeyID, "assertion_audience": &o.AssertionAudience, "client_metadata_url": &o.ClientMetadataURL,
	}
	flags = map[string]*bool{
		"each_person": &o.EachPerson, "omit_resource": &o.OmitResource,
		"secret_in_body": &o.SecretInBody, "prefer_registration": &o.PreferRegistration,
	}
	return texts, flags
}

// oauthSettings is nil if none of the fields is filled in.
func (v *visit) oauthSettings() (*api.OAuthSettings, error) {
	s := api.OAuthSettings{ClientSecret: api.Secret(v.field("client_secret")), PrivateKey: api.Secret(strings.TrimSpace(v.text("private_key")))}
	texts, flags := oauthFields(&s.OAuthOptions)
	for name, text := range texts {
		*text = v.field(name)
	}
	for name, flag := range flags {
		*flag = v.Form.Has(name)
	}
	s.EachPerson = s.EachPerson && v.field("scope") != string(api.ScopePersonal)
	s.Scopes = append(s.Scopes, strings.Fields(v.field("scopes"))...)
	var err error
	if s.Params, err = pairs(v.text("params"), "=", "Extra parameters"); err != nil || reflect.ValueOf(s).IsZero() {
		return nil, err
	}
	return &s, nil
}

func (v *visit) suggestOAuth(c api.Connection) {
	if c.OAuth == nil || v.Form.Has("client_id") {
		return
	}
	texts, flags := oauthFields(c.OAuth)
	for name, text := range texts {
		v.Form.Set(name, *text)
	}
	for name, flag := range flags {
		if *flag {
			v.Form.Set(name, "on")
		}
	}
	var params []string
	for _, name := range slices.Sorted(maps.Keys(c.OAuth.Params)) {
		params = append(params, name+"="+c.OAuth.Params[name])
	}
	v.Form.Set("params", strings.Join(params, "\n"))
	v.Form.Set("scopes", strings.Join(c.OAuth.Scopes, " "))
	v.suggest("auth", "oauth")
}

// pairs reads a textarea that has a name, a separator and a value on each line.
func pairs(text, separator, label string) (map[string]string, error) {
	var found map[string]string
	for i, line := range strings.Split(text, "\n") {
		name, value, ok := strings.Cut(line, separator)
		if name = strings.TrimSpace(name); !ok && name == "" {
			continue
		}
		if _, repeated := found[name]; !ok || name == "" || repeated {
			return nil, api.Errorf(api.CodeInvalid, "%s: line %d must be a new name, then %q, then a value.", label, i+1, separator)
		}
		if found == nil {
			found = map[string]string{}
		}
		found[name] = strings.TrimSpace(value)
	}
	return found, nil
}
