package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/liaison/liaison/shared/api"
)

const (
	cardsPerPage   = 20
	historyPerPage = 50
	// fanOut bounds the API requests that one page has under way.
	fanOut = 8
	// maxListedRequest is the largest request that the list shows. A larger one
	// is never cut short: it can be decided only on its own page, in full.
	maxListedRequest = 16 << 10
)

// card is one approval as its reader may see it.
type card struct {
	api.Approval
	// Parts is the request, while it exists, and Exact is the same as JSON.
	Parts []part
	Exact string
	// Read lists the apps whose words the turn had read.
	Read []string
	// Long says that the request is left to the approval's own page.
	Long bool
	// Disguised says that the request holds hidden characters.
	Disguised bool
	Note      string
	Answer    *answer
	// Problem is why a decision was not taken, and Typed is the note sent with it.
	Problem *api.Error
	Typed   string
	// Alone says that the card is the whole page, and Mine that its reader asked.
	Alone, Mine bool
}

// part is a labelled group of a request's values.
type part struct {
	Label   string
	Entries []entry
}

// Waiting reports whether the approval still needs a decision.
func (c card) Waiting() bool { return c.Status == api.PendingApproval }

// UnderWay reports whether Liaison has yet to learn the outcome. The host makes
// a change itself, so for one of those approved is the end.
func (c card) UnderWay() bool {
	return c.Kind == api.ForCall && (c.Status == api.Approved || c.Status == api.Running)
}

type approvalsView struct {
	History bool
	Cards   []card
	Past    []api.Approval
	Next    string
}

// Pending is the count in the navigation.
func (v *visit) Pending() int { return v.pending() }

// countPending counts up to a page, which the navigation shows as 99+. It is
// only a hint, so a failure here does not fail the page.
func (v *visit) countPending() int {
	list, _ := ask(v, api.ListApprovals, api.ListApprovalsInput{Status: api.PendingApproval, PageInput: api.PageInput{Limit: 100}})
	return len(slices.DeleteFunc(list.Approvals, func(a api.Approval) bool { return !a.CanDecide }))
}

func countApprovals(v *visit) error { return v.draw("pending-count") }

func listApprovals(v *visit) error {
	view := approvalsView{History: v.field("view") == "history"}
	in := api.ListApprovalsInput{Status: api.PendingApproval, PageInput: api.PageInput{Next: v.field("next"), Limit: cardsPerPage}}
	if view.History {
		in.Status, in.Limit = "", historyPerPage
	}
	list, err := ask(v, api.ListApprovals, in)
	if err != nil {
		return err
	}
	view.Next = list.Next
	if view.History {
		view.Past = list.Approvals
		return v.render("approvals", "Agent Approvals", view)
	}
	view.Cards = each(list.Approvals, func(a api.Approval) card {
		c, err := v.card(a.ID, false)
		if err != nil {
			a.CanDecide = false
			return card{Approval: a, Problem: v.explain(err)}
		}
		return c
	})
	return v.render("approvals", "Agent Approvals", view)
}

func showApproval(v *visit) error {
	c, err := v.card(v.r.PathValue("id"), !v.Form.Has("listed"))
	if err != nil {
		return err
	}
	return v.render("approval", "Approval", c)
}

// decide takes one decision on any number of approvals, and answers with their cards.
func decide(v *visit) error {
	ids := slices.Compact(v.Form["id"])
	if len(ids) == 0 || len(ids) > cardsPerPage {
		return v.refused(api.Errorf(api.CodeInvalid, "Select from 1 to %d requests.", cardsPerPage), listApprovals)
	}
	alone := v.Form.Has("alone")
	cards := each(ids, func(id string) card {
		_, refusal := ask(v, api.DecideApproval, api.DecideApprovalInput{ID: id, Decision: api.Decision(v.field("decision")), Note: v.field("note")})
		c, err := v.card(id, alone)
		if err = cmp.Or(refusal, err); err != nil {
			c.ID, c.Problem, c.Typed = id, v.explain(err), v.field("note")
		}
		return c
	})
	if alone {
		return v.render("approval", "Approval", cards[0])
	}
	return v.render("approvals", "Agent Approvals", approvalsView{Cards: cards})
}

// each maps items side by side, keeping their order.
func each[In, Out any](items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	var group errgroup.Group
	group.SetLimit(fanOut)
	for i, item := range items {
		group.Go(func() error {
			out[i] = f(item)
			return nil
		})
	}
	_ = group.Wait() // f cannot fail
	return out
}

// card reads an approval's request while it has one, and then its outcome.
func (v *visit) card(id string, alone bool) (card, error) {
	review, err := ask(v, api.ReviewApproval, api.IDInput{ID: id})
	if err != nil {
		return card{}, err
	}
	c := card{Approval: review.Approval, Read: review.Read, Alone: alone, Mine: review.Approval.User == v.Me.Member.ID}
	if c.Waiting() || c.UnderWay() {
		return c, c.show(review.Request)
	}
	outcome, err := ask(v, api.GetApproval, api.GetApprovalInput{ID: id})
	c.Note, c.Answer = outcome.Approval.Note, answerOf(outcome.Outside, c.ConnectionName)
	return c, err
}

func (c *card) show(request api.Request) error {
	exact, err := json.Marshal(request, json.Deterministic(true))
	if err != nil {
		return err
	}
	if c.Long = !c.Alone && len(exact) > maxListedRequest; c.Long {
		return nil
	}
	if c.Alone {
		c.Exact = indent(exact)
	}
	c.Parts = slices.DeleteFunc(partsOf(request), func(p part) bool { return len(p.Entries) == 0 })
	for _, p := range c.Parts {
		c.Disguised = c.Disguised || slices.ContainsFunc(p.Entries, func(e entry) bool { return strings.ContainsFunc(e.Name+e.Value, hidden) })
	}
	return nil
}

// partsOf lays out every field of a request that reaches the app or the host.
func partsOf(request api.Request) []part {
	step := request.Step
	if step == nil {
		return []part{
			{"The assistant’s own description", texts("summary", request.Summary)},
			{"Change", entries("change", jsontext.Value(request.Change))},
		}
	}
	var query, headers []entry
	for _, key := range slices.Sorted(maps.Keys(step.Query)) {
		for _, value := range step.Query[key] {
			query = append(query, entry{Name: key, Value: value})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(step.Headers)) {
		headers = append(headers, entry{Name: key, Value: step.Headers[key]})
	}
	return []part{
		{"Arguments", entries("arguments", jsontext.Value(step.Arguments))},
		{"Answers to the app’s questions", append(entries("answers", jsontext.Value(step.Answers)), texts("state", step.State)...)},
		{"Request", slices.Concat(texts("method", step.Method), texts("path", step.Path), texts("body type", string(step.BodyType)))},
		{"Query", query},
		{"Headers", headers},
		{"Body", slices.DeleteFunc(entries("body", jsontext.Value(step.Body)), func(entry) bool { return string(step.Body) == "null" })},
	}
}

// texts is one entry, or none for a value that was left out.
func texts(name, value string) []entry {
	if value == "" {
		return nil
	}
	return []entry{{Name: name, Value: value}}
}
