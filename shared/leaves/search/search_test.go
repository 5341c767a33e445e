package search_test

import (
	"slices"
	"testing"

	"github.com/liaison/liaison/shared/leaves/search"
)

func TestTheBestToolOfAnyConnectionComesFirst(t *testing.T) {
	lists := [][]search.Doc{
		{
			{Name: "search_tickets", Description: "Finds a customer's tickets."},
			{Name: "createTicket"},
			{Name: "translate", Description: "翻译工单"},
		},
		{
			{Name: "a", Path: "/invoices/{id}/lines", Title: "List invoice line items"},
			{Name: "b", Path: "/invoices", Title: "List invoices"},
			{Name: "c", Path: "/customers/{id}", Title: "Delete a customer"},
			{Name: "d", Path: "/customers/{id}", Title: "Get a customer"},
			{Name: "e", Path: "/subscriptions", Title: "List subscriptions"},
		},
		nil,
	}
	var indexes []*search.Index
	for _, docs := range lists {
		indexes = append(indexes, search.NewIndex(docs))
	}
	for query, want := range map[string]string{
		"list the invoices": "b",
		"creating tickets":  "createTicket",
		"open a new ticket": "createTicket",
		"remove customer":   "c",
		"SEARCH_TICKETS":    "search_tickets",
		"subscr":            "e",
		"invoces":           "b",
		"翻译":                "translate",
		"zebra":             "",
		"the ?":             "",
	} {
		got := ""
		if hits := search.Search(indexes, query); len(hits) > 0 {
			got = lists[hits[0].Index][hits[0].Doc].Name
		}
		if got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestAWrongNameGetsTheNearestRightOnes(t *testing.T) {
	names := []string{"create_ticket", "search_tickets", "add_comment", "helpdesk", "billing"}
	for name, want := range map[string][]string{
		"serach_tickets": {"search_tickets", "create_ticket"},
		"commentAdd":     {"add_comment"},
		"Help Desk":      {"helpdesk"},
		"biling":         {"billing"},
		"weather":        nil,
		"":               nil,
	} {
		if got := search.Nearest(name, names); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func FuzzAnyQueryFindsOnlyRealDocs(f *testing.F) {
	f.Add("listPulls é翻", "pul")
	f.Fuzz(func(t *testing.T, text, query string) {
		for _, hit := range search.Search([]*search.Index{search.NewIndex([]search.Doc{{Name: text, Path: text}})}, query) {
			if hit.Doc != 0 || hit.Score <= 0 {
				t.Fatalf("got %+v", hit)
			}
		}
	})
}
