package e2e_test

import (
	"bytes"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/leaves/openapi"
)

func TestEveryActionHasAFunctionAMainAndASample(t *testing.T) {
	t.Parallel()
	var want, bound []string
	for _, a := range api.Actions() {
		want = append(want, a.Name)
	}
	for _, f := range local.Functions() {
		bound = append(bound, f.Action.Name)
	}
	lists := map[string][]string{"local.Functions": bound}
	for _, folder := range []string{"functions", "events"} {
		for _, entry := range lt.Must(os.ReadDir("../../" + folder))(t) {
			lists[folder] = append(lists[folder], strings.TrimSuffix(entry.Name(), ".json"))
		}
	}
	for where, got := range lists {
		equal(t, where, strings.Join(slices.Sorted(slices.Values(got)), " "), strings.Join(slices.Sorted(slices.Values(want)), " "))
	}
}

func TestEverySampleSucceedsAndItsReplyFitsTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	l := lt.Start(t, lt.Options{})
	cast := l.Cast(t)
	_, document := lt.Get(t, http.DefaultClient, l.URL+api.OpenAPI.Path)
	described := lt.Must(openapi.Parse(t.Context(), []byte(document), openapi.Options{Base: lt.Must(url.Parse(l.URL))(t)}))(t)
	equal(t, "parts of our own document that cannot be read", len(described.Skipped), 0)
	schemas := jsonschema.NewCompiler()
	if err := schemas.AddResource("api.json", lt.Must(jsonschema.UnmarshalJSON(strings.NewReader(document)))(t)); err != nil {
		t.Fatal(err)
	}
	validate := func(t *testing.T, a *api.Action, response string, reply []byte) error {
		pointer := "api.json#/paths/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(a.Path) + "/" + strings.ToLower(a.Method) +
			"/responses/" + response + "/content/application~1json/schema"
		return lt.Must(schemas.Compile(pointer))(t).Validate(lt.Must(jsonschema.UnmarshalJSON(bytes.NewReader(reply)))(t))
	}
	for _, a := range api.Actions() {
		t.Run(a.Name, func(t *testing.T) {
			event := cast.Scene(t, "for-"+a.Name).Event(a)
			reply := lt.Must(l.Server().Run(t.Context(), a, event))(t)
			if problem := lt.Problem(reply); problem != "" {
				t.Fatal(problem)
			}
			if a.Raw || a.Path == "" {
				return
			}
			if err := validate(t, a, "200", reply); err != nil {
				t.Errorf("%s\n%v", reply, err)
			}
			_, refusal := raw(t, l, "wrong", a.Method+" "+a.Path+"?unknown=1", "")
			if err := validate(t, a, "default", []byte(refusal)); err != nil {
				t.Errorf("%s\n%v", refusal, err)
			}
			if validate(t, a, "200", []byte(`[]`)) == nil {
				t.Error("the reply's schema accepts anything")
			}
		})
	}
}

// Each action is given the ids of acme's things by the owner of another workspace.
func TestNoActionReachesIntoAnotherWorkspace(t *testing.T) {
	t.Parallel()
	l := lt.Start(t, lt.Options{})
	acme := l.Cast(t).Scene(t, "acme")
	state := func() string {
		return jsonOf(t, []any{
			lt.Do(t, acme.Manage, api.ListConnections, api.Empty{}), lt.Do(t, acme.Manage, api.ListMembers, api.PageInput{}),
			lt.Do(t, acme.Manage, api.ListTokens, api.ListTokensInput{}), lt.Do(t, acme.Manage, api.GetMe, api.Empty{}),
			acme.Approval(acme.Pending), acme.Audit(api.AuditFilter{}),
		})
	}
	for _, a := range api.Actions() {
		if a.Raw || a.Caller == api.System || a.Caller == api.Anyone {
			continue
		}
		t.Run(a.Name, func(t *testing.T) {
			input := decode[api.Invocation[jsontext.Value]](t, acme.Event(a)).Input
			before := state()
			// Its id starts like acme's keys do, and its owner has the same id.
			other := l.Workspace(t, "acme/"+a.Name)
			ways := []*lt.Client{other.Direct}
			if a.Path != "" {
				ways = append(ways, other.Manage)
			}
			for _, way := range ways {
				reply, err := client.Do(t.Context(), way, api.Op[jsontext.Value, jsontext.Value]{Action: a}, input)
				if strings.Contains(a.Path, "{") || a == api.Call.Action {
					equal(t, "the answer", api.CodeOf(err), api.CodeNotFound)
				}
				if a != api.PutMember.Action {
					lacks(t, "the reply", reply, "search_tickets", "Billing", acme.Mark, `"id":"`+acme.Pending)
					equal(t, "the reply names ben", namesBen(string(reply)), false)
				}
			}
			equal(t, "acme", state(), before)
		})
	}

	t.Run("a token that names another workspace", func(t *testing.T) {
		other := l.Workspace(t, "evil")
		_, rest, _ := strings.Cut(string(other.ManageToken), ".")
		own, _, _ := strings.Cut(string(acme.ManageToken), ".")
		for _, route := range []string{"GET /v1/connections", "POST /mcp"} {
			status, _ := raw(t, l, api.Secret(own+"."+rest), route, `{}`)
			equal(t, route, status, http.StatusUnauthorized)
		}
	})
}
