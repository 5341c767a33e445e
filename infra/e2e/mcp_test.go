package e2e_test

import (
	"fmt"
	"net/http"
	"testing"

	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/shared/api"
)

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

func TestMCPOffersSixHonestToolsAndOnlyToALiveToken(t *testing.T) {
	l, w := start(t)
	_, body := raw(t, l, w.ChiefToken, "POST /mcp", rpc("tools/list", "{}"))
	var tools string
	for _, tool := range decode[struct {
		Result struct {
			Tools []struct {
				Name        string `json:"name"`
				Annotations struct {
					ReadOnly bool `json:"readOnlyHint"`
				} `json:"annotations"`
			} `json:"tools"`
		} `json:"result"`
	}](t, body).Result.Tools {
		tools += fmt.Sprintf("%s=%t ", tool.Name, tool.Annotations.ReadOnly)
	}
	equal(t, "the tools", tools, "call_api_endpoint=false get_approval=true list_connections=true read_resource=true search_tools=true use_mcp_tool=false ")

	revoked := lt.Do(t, w.Manage, api.CreateToken, api.CreateTokenInput{Scope: api.TokenAssistant})
	lt.Do(t, w.Manage, api.RevokeToken, api.RevokeTokenInput{ID: revoked.ID})
	for _, token := range []api.Secret{"", "nonsense", revoked.Token} {
		for _, request := range []string{rpc("tools/list", "{}"), rpc("tools/call", `{"name":"list_connections"}`)} {
			status, _ := raw(t, l, token, "POST /mcp", request)
			equal(t, request, status, http.StatusUnauthorized)
		}
	}
}

func TestOverMCPTheTurnComesFromTheHost(t *testing.T) {
	l, w, _ := startWithHelpdesk(t)
	const read = `{"name":"use_mcp_tool","arguments":{"connection":"helpdesk","tool":"search_tickets"%s}%s}`
	turnOf := func(arguments, meta string, header ...string) string {
		_, body := raw(t, l, w.ChiefToken, "POST /mcp", rpc("tools/call", fmt.Sprintf(read, arguments, meta)), header...)
		holds(t, body, "succeeded", "outside source=")
		return w.Audit(api.AuditFilter{})[0].Turn
	}
	equal(t, "by header", turnOf("", "", api.TurnHeader, "h"), "h")
	equal(t, "by _meta", turnOf("", `,"_meta":{"liaison/turn":"m"}`), "m")
	equal(t, "by neither", turnOf("", ""), api.TokenTurn(lt.Do(t, w.Chief, api.GetMe, api.Empty{}).Token))
	_, body := raw(t, l, w.ChiefToken, "POST /mcp", rpc("tools/call", fmt.Sprintf(read, `,"turn":"mine"`, "")))
	holds(t, body, "Leave out turn")
}
