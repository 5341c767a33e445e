package console

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
)

func connectForm(v *visit) error {
	kind := api.ConnectionType(v.r.PathValue("type"))
	if !slices.Contains(kind.Values(), string(kind)) {
		return errNoPage
	}
	if v.Me.Unavailable != nil {
		return v.Me.Unavailable
	}
	if !v.Me.Can.AddConnections {
		return api.Errorf(api.CodeForbidden, "Your role in this workspace does not let you connect apps. Ask an admin to connect it.")
	}
	view := connectionView{RedirectURI: v.env.BaseURL + api.OAuthCallbackPath}
	view.Connection.Type, view.Connection.Owner = kind, v.Me.Member.ID
	var err error
	if view.People, err = v.people(); err != nil {
		return err
	}
	v.suggest("scope", string(api.ScopeWorkspace))
	if kind == api.TypeAPI {
		return v.render("connect", "Connect an API", view)
	}
	return v.render("connect", "Connect an MCP app", view)
}

func connect(v *visit) error {
	in := api.AddConnectionInput{Name: v.field("name"), Type: api.ConnectionType(v.r.PathValue("type")), URL: api.Secret(v.field("url"))}
	in.Scope, in.Members = v.sharing()
	var err error
	if in.SignInInput, err = v.signInInput(in.Type); err != nil {
		return v.refused(err, connectForm)
	}
	if in.APISettings, err = v.apiSettings(); err != nil {
		return v.refused(err, connectForm)
	}
	reply, err := ask(v, api.AddConnection, in)
	if err != nil {
		return v.refused(err, connectForm)
	}
	return v.connected(reply.Connection)
}

// connected leads to the connection's page, which offers any step that remains.
func (v *visit) connected(c api.Connection) error {
	if c.Status != api.Connected {
		return v.redirect(connectionsPath + "/" + c.Handle)
	}
	return v.done(c.Name+" is connected.", connectionsPath+"/"+c.Handle)
}

func reconnectForm(v *visit) error {
	return v.showTab("reconnect", func(c api.Connection) {
		v.suggestOAuth(c)
		if v.Problem == nil {
			v.suggestCredentials(c.Credentials)
			if c.Status == api.Disconnected {
				for i, name := range c.Headers {
					v.Form.Set("header-name-"+strconv.Itoa(i), name)
				}
			}
		}
	})
}

func reconnect(v *visit) error {
	in := api.ReconnectInput{Handle: v.handle(), URL: api.Secret(v.field("url")), Headers: v.fixedHeaders()}
	var err error
	if in.SignInInput, err = v.signInInput(api.ConnectionType(v.field("type"))); err != nil {
		return v.refused(err, reconnectForm)
	}
	reply, err := ask(v, api.Reconnect, in)
	if err != nil {
		return v.refused(err, reconnectForm)
	}
	return v.connected(reply.Connection)
}

// signInInput reads the fields of the "app-sign-in" template.
func (v *visit) signInInput(kind api.ConnectionType) (in api.SignInInput, err error) {
	in.Credentials = v.credentials()
	oauth, err := v.oauthSettings()
	switch auth := v.field("auth"); {
	case kind == api.TypeMCP:
		in.Token, in.TokenHeader, in.OAuth = api.Secret(v.field("token")), v.field("token_header"), oauth
	case auth == "oauth":
		if in.OAuth = oauth; oauth == nil {
			in.OAuth = &api.OAuthSettings{}
		}
	case auth == "basic":
		in.Auth = &api.APIAuth{Kind: auth, Name: v.field("auth_user"), Value: api.Secret(v.field("token"))}
	case auth == "header" || auth == "query":
		in.Auth = &api.APIAuth{Kind: auth, Name: v.field("auth_name"), Value: api.Secret(v.field("token"))}
	case auth == "bearer":
		in.Auth = &api.APIAuth{Kind: auth, Value: api.Secret(v.field("token"))}
	}
	return in, err
}

// Address is a typed address, to show again. One that may hold a key is a
// secret, and gives nothing.
func (v *visit) Address(name string) string {
	typed := v.field(name)
	u, err := egress.Normalize(typed)
	if err == nil && len(egress.Secrets(u)) > 0 || err != nil && strings.ContainsAny(typed, "?@#") {
		return ""
	}
	return typed
}

func (v *visit) fixedHeaders() map[string]api.Secret {
	headers := map[string]api.Secret{}
	for _, row := range v.Rows("header") {
		if row.Name != "" || row.value != "" {
			headers[row.Name] = row.value
		}
	}
	return headers
}

func (v *visit) apiSettings() (settings api.APISettings, err error) {
	settings.Docs, settings.Headers = strings.TrimSpace(v.text("docs")), v.fixedHeaders()
	document, err := v.upload("openapi_file")
	if typed := v.field("openapi_url") + v.text("openapi_text"); typed != "" {
		if len(document) > 0 || v.field("openapi_url") != "" && v.field("openapi_text") != "" {
			return settings, api.Errorf(api.CodeInvalid, "Give the OpenAPI document in one way only: as an address, as a file or pasted.")
		}
		document = []byte(typed)
	}
	if err != nil || len(document) == 0 {
		return settings, err
	}
	if settings.OpenAPI, err = json.Marshal(string(document)); err != nil {
		return settings, api.Errorf(api.CodeInvalid, "The OpenAPI file is not UTF-8 or UTF-16 text. Choose a JSON or YAML file.")
	}
	return settings, nil
}

// upload is the text of a file field, or nothing if no file was chosen.
func (v *visit) upload(name string) ([]byte, error) {
	if v.r.MultipartForm == nil || len(v.r.MultipartForm.File[name]) == 0 {
		return nil, nil
	}
	file, err := v.r.MultipartForm.File[name][0].Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
}

// row is one of a form's repeated groups, whose fields are named
// KIND-name-N, KIND-value-N and KIND-allow-N.
type row struct {
	N, Name string
	Allow   []string
	// value is unexported, so no template can show it.
	value api.Secret
}

// BlankRow is the row that a form adds.
func (*visit) BlankRow() row { return row{N: "0", Allow: []string{string(api.PlaceHeader)}} }

// Rows lists the form's rows of a kind, in their order, or else one blank row.
func (v *visit) Rows(kind string) []row {
	var rows []row
	byNumber := func(a, b string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return strings.Compare(a, b)
	}
	for _, key := range slices.SortedFunc(maps.Keys(v.Form), byNumber) {
		if n, ok := strings.CutPrefix(key, kind+"-name-"); ok {
			rows = append(rows, row{strconv.Itoa(len(rows)), v.field(key), v.Form[kind+"-allow-"+n], api.Secret(v.field(kind + "-value-" + n))})
		}
	}
	if len(rows) == 0 {
		return []row{v.BlankRow()}
	}
	return rows
}

func (v *visit) credentials() []api.Credential {
	var credentials []api.Credential
	for _, row := range v.Rows("credential") {
		c := api.Credential{Name: row.Name, Value: row.value}
		for _, place := range row.Allow {
			c.Allow = append(c.Allow, api.Place(place))
		}
		if c.Name != "" || c.Value != "" {
			credentials = append(credentials, c)
		}
	}
	return credentials
}

func (v *visit) suggestCredentials(credentials []api.CredentialInfo) {
	for i, c := range credentials {
		n := strconv.Itoa(i)
		v.Form.Set("credential-name-"+n, c.Name)
		for _, place := range c.Allow {
			v.Form.Add("credential-allow-"+n, string(place))
		}
	}
}
