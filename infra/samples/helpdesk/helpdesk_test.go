package helpdesk_test

import (
	"net/http/httptest"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/liaison/liaison/infra/samples/helpdesk"
)

func TestAStockClientWithTheTokenClosesATicket(t *testing.T) {
	desk := helpdesk.New(helpdesk.Options{Token: "sesame"})
	app := httptest.NewServer(desk)
	defer app.Close()
	c, err := client.NewStreamableHttpClient(app.URL, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer sesame"}))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Initialize(t.Context(), mcp.InitializeRequest{}); err != nil {
		t.Fatal(err)
	}
	closing := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "close_ticket", Arguments: map[string]string{"id": "T-1"}}}
	if _, err := c.CallTool(t.Context(), closing); err != nil {
		t.Fatal(err)
	}
	desk.SetToken("another")
	if _, err := c.CallTool(t.Context(), closing); err == nil {
		t.Error("a revoked token was accepted")
	}
	if runs, status := desk.Runs("close_ticket"), desk.Tickets()[0].Status; runs != 1 || status != "closed" {
		t.Errorf("ran %d times and left the ticket %s", runs, status)
	}
}
