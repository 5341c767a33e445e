package helpdesk

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Ticket is a customer's request. Its Status is "open" or "closed".
type Ticket struct {
	ID       string   `json:"id"`
	Customer string   `json:"customer"`
	Subject  string   `json:"subject"`
	Status   string   `json:"status"`
	Comments []string `json:"comments,omitempty"`
}

const (
	open   = "open"
	closed = "closed"
)

func sampleTickets() []Ticket {
	return []Ticket{
		{ID: "T-1", Customer: "Acme", Subject: "Invoices export as empty files", Status: open},
		{ID: "T-2", Customer: "Acme", Subject: "Single sign-on loops on Safari", Status: open},
		{ID: "T-3", Customer: "Acme", Subject: "Add five seats", Status: closed, Comments: []string{"Seats added."}},
		{ID: "T-4", Customer: "Globex", Subject: "Webhooks arrive twice", Status: open},
		{ID: "T-5", Customer: "Initech", Subject: "Reports print without a cover sheet", Status: open},
	}
}

// Tickets returns the tickets as they stand.
func (s *Server) Tickets() []Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tickets)
}

// arguments are those of all five tools.
type arguments struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Status   string `json:"status"`
	Subject  string `json:"subject"`
	Text     string `json:"text"`
}

type matches struct {
	Tickets []Ticket `json:"tickets"`
}

func (s *Server) addTicketTools() {
	reads := mcp.WithReadOnlyHintAnnotation(true)
	id := mcp.WithString("id", mcp.Required(), mcp.Description("The ticket's id, such as T-1."))

	s.SetTool(mcp.NewTool("search_tickets", reads, mcp.WithDescription("Find support tickets by customer and status."),
		mcp.WithString("customer", mcp.Description("The customer's name.")),
		mcp.WithString("status", mcp.Enum(open, closed)),
	), s.locked(s.search))
	s.SetTool(mcp.NewTool("get_ticket", reads, mcp.WithDescription("Read one ticket with its comments."), id),
		s.onTicket(func(*Ticket, arguments) {}))
	s.SetTool(mcp.NewTool("create_ticket", mcp.WithDescription("Open a ticket for a customer."),
		mcp.WithString("customer", mcp.Required()), mcp.WithString("subject", mcp.Required()),
	), s.locked(s.create))
	s.SetTool(mcp.NewTool("add_comment", mcp.WithDescription("Add a comment that the customer will see."),
		id, mcp.WithString("text", mcp.Required()),
	), s.onTicket(func(t *Ticket, a arguments) { t.Comments = append(t.Comments, a.Text) }))
	s.SetTool(mcp.NewTool("close_ticket", mcp.WithDescription("Close a ticket."), id),
		s.onTicket(func(t *Ticket, _ arguments) { t.Status = closed }))
}

func (s *Server) search(a arguments) *mcp.CallToolResult {
	found := []Ticket{}
	for _, t := range s.tickets {
		if (a.Customer == "" || strings.EqualFold(a.Customer, t.Customer)) && (a.Status == "" || a.Status == t.Status) {
			found = append(found, t)
		}
	}
	return mcp.NewToolResultStructuredOnly(matches{found})
}

func (s *Server) create(a arguments) *mcp.CallToolResult {
	t := Ticket{ID: fmt.Sprintf("T-%d", len(s.tickets)+1), Customer: a.Customer, Subject: a.Subject, Status: open}
	s.tickets = append(s.tickets, t)
	return mcp.NewToolResultStructuredOnly(t)
}

// onTicket makes a tool that applies change to one ticket and returns it.
func (s *Server) onTicket(change func(*Ticket, arguments)) server.ToolHandlerFunc {
	return s.locked(func(a arguments) *mcp.CallToolResult {
		i := slices.IndexFunc(s.tickets, func(t Ticket) bool { return t.ID == a.ID })
		if i < 0 {
			return mcp.NewToolResultErrorf("There is no ticket %q.", a.ID)
		}
		change(&s.tickets[i], a)
		return mcp.NewToolResultStructuredOnly(s.tickets[i])
	})
}

func (s *Server) locked(tool func(arguments) *mcp.CallToolResult) server.ToolHandlerFunc {
	return mcp.NewTypedToolHandler(func(_ context.Context, _ mcp.CallToolRequest, a arguments) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		return tool(a), nil
	})
}
