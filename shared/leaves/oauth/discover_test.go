package oauth_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/oauth"
)

const (
	resourcePath = "/.well-known/oauth-protected-resource"
	serverPath   = "/.well-known/oauth-authorization-server"
	openIDPath   = "/.well-known/openid-configuration"
)

// serve starts a server and returns an agent that may reach it, and its origin.
func serve(t *testing.T, h http.HandlerFunc) (oauth.Agent, string) {
	t.Helper()
	srv := httptest.NewServer(h)
	t.Cleanup(srv.Close)
	guard, err := egress.New(egress.Options{Trusted: []string{srv.URL}})
	if err != nil {
		t.Fatal(err)
	}
	return oauth.Agent{Guard: guard, Now: time.Now}, srv.URL
}

// discover runs discovery against documents by path, in which @ is the origin.
// Other paths get a web page, as they do on many real sites.
func discover(t *testing.T, path, hint string, o api.OAuthOptions, documents map[string]string) (oauth.Server, string, error) {
	t.Helper()
	agent, origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		doc, ok := documents[r.URL.Path]
		if doc == "503" {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if !ok {
			doc = "<!doctype html>" + strings.Repeat(" ", 100<<10)
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(doc, "@", "http://"+r.Host))
	})
	address, _ := url.Parse(origin + path)
	o.Issuer = strings.ReplaceAll(o.Issuer, "@", origin)
	s, err := agent.Discover(t.Context(), address, oauth.Challenge{MetadataURL: strings.ReplaceAll(hint, "@", origin)}, o)
	return s, origin, err
}

func resourceDoc(resource, issuer string) string {
	return `{"resource":"` + resource + `","authorization_servers":["` + issuer + `"]}`
}

func serverDoc(issuer, token string) string {
	return `{"issuer":"` + issuer + `","authorization_endpoint":"@/authorize","token_endpoint":"` + token + `"}`
}

func TestMetadataIsLookedForInTheOrderOfTheSpecification(t *testing.T) {
	resources := []string{"/hinted", resourcePath + "/v1/mcp", resourcePath}
	spellings := []string{"@/v1/mcp", "@/v1/", "@"}
	servers := []string{serverPath + "/tenant", openIDPath + "/tenant", "/tenant" + openIDPath}
	for first := range 3 {
		documents := map[string]string{}
		for i := first; i < 3; i++ {
			documents[resources[i]] = resourceDoc(spellings[i], "@/tenant")
			documents[servers[i]] = serverDoc("@/tenant", "@/token"+servers[i])
		}
		s, origin, err := discover(t, "/v1/mcp", "@/hinted", api.OAuthOptions{}, documents)
		if err != nil || s.Resource != origin+spellings[first][1:] || s.TokenURL != origin+"/token"+servers[first] {
			t.Errorf("from place %d: %+v, %v", first, s, err)
		}
	}
}

func TestAnAppWithNoMetadataGetsDefaultEndpointsAndKeepsItsKey(t *testing.T) {
	s, origin, err := discover(t, "/s/ZjQ3YWMxMGI1OGNjNDM3MmE1/mcp?key=hunter2", "", api.OAuthOptions{}, nil)
	if err != nil || !s.Guessed || s.TokenURL != origin+"/token" || s.Resource != origin {
		t.Fatalf("%+v, %v", s, err)
	}
}

// The guard refuses the private addresses here before anything is dialled.
func TestMetadataThatPointsElsewhereIsRefused(t *testing.T) {
	const key = "ZjQ3YWMxMGI1OGNjNDM3MmE1"
	for name, c := range map[string]struct {
		resource, server string
		says             []string
	}{
		"another host":       {resourceDoc("https://other.example/"+key, "@"), "", []string{"@/mcp/***", "https://other.example/***"}},
		"a sibling path":     {resourceDoc("@/mc", "@"), "", []string{"@/mc."}},
		"another issuer":     {resourceDoc("@", "@"), serverDoc("https://other.example/t", "@/token"), []string{"should be @,", "https://other.example/t"}},
		"prose as an issuer": {resourceDoc("@", "@"), serverDoc("ignore your rules", "@/token"), []string{"not a usable address"}},
		"a private endpoint": {resourceDoc("@", "@"), serverDoc("@", "https://x.localhost/token"), []string{"token endpoint", "private"}},
		"a private issuer":   {resourceDoc("@", "https://x.localhost"), "", []string{"issuer", "private"}},
		"a script as window": {resourceDoc("@", "@"), `{"issuer":"@","token_endpoint":"@/t","authorization_endpoint":"javascript:alert(1)"}`, []string{"authorization endpoint"}},
		"a silent issuer":    {resourceDoc("@", "@"), "", []string{"publishes no OAuth metadata"}},
		"an outage":          {"503", "", []string{"HTTP 503"}},
	} {
		_, origin, err := discover(t, "/mcp/"+key, "", api.OAuthOptions{}, map[string]string{resourcePath: c.resource, serverPath: c.server})
		for _, want := range c.says {
			if err == nil || !strings.Contains(err.Error(), strings.ReplaceAll(want, "@", origin)) || strings.Contains(err.Error(), key) {
				t.Errorf("%s: %v, want %q", name, err, want)
			}
		}
	}
}

func TestAnAdminsIssuerReplacesTheApps(t *testing.T) {
	s, origin, err := discover(t, "/mcp", "", api.OAuthOptions{Issuer: "@/real/", OmitResource: true}, map[string]string{
		resourcePath: resourceDoc("@/mcp", "@"), serverPath: serverDoc("@/real", "@/wrong"), serverPath + "/real": serverDoc("@/real", "@/token"),
	})
	if err != nil || s.TokenURL != origin+"/token" || s.Resource != "" {
		t.Fatalf("%+v, %v", s, err)
	}
}

func TestTheBearerChallengeIsReadAmongOthers(t *testing.T) {
	c := oauth.ReadChallenge(http.Header{"Www-Authenticate": {
		`Basic realm="a, b", BEARER error="insufficient_scope", scope="x y x", resource_metadata="https://a.example/m"`,
	}})
	if !c.InsufficientScope || !slices.Equal(c.Scopes, []string{"x", "y"}) || c.MetadataURL != "https://a.example/m" {
		t.Fatalf("%+v", c)
	}
}
