package apiconn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/openapi"
	"github.com/liaison/liaison/shared/leaves/restclient"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/records/connection"
)

const (
	// requestBudget is how long a request reads a document before leaving it to
	// the background. The rest of its 29 seconds is for storing the result.
	requestBudget = 14 * time.Second
	// requestBytes is what a request stores itself. A DynamoDB partition takes
	// 1 MB a second, and GitHub's operations come to a fifth of this.
	requestBytes = 10 << 20

	// aboutHeading divides an admin's documentation from the document's own
	// introduction, so that either can be replaced without the other.
	aboutHeading = "## From the OpenAPI document\n\n"
)

// Update is a change to an API's documentation that has been checked and read,
// and is not stored yet.
type Update struct {
	s *Service
	// docs and doc are nil where nothing changes.
	docs *string
	doc  *openapi.Document
	// later says that the document is left to the background. It is then read
	// from text if it was pasted, and else from its address.
	later bool
	text  []byte
	// list is doc's operations once stored, so that a repeated Apply stores them once.
	list *connection.List
}

func hasDocument(in api.UpdateAPIInput) bool {
	return len(in.OpenAPI) > 0 && jsontext.Value(in.OpenAPI).Kind() != 'n'
}

// prepare checks in, changes creds as it says, and reads its document.
func (s *Service) prepare(ctx context.Context, c connection.Connection, creds *connection.Credentials, in api.UpdateAPIInput) (*Update, error) {
	if err := setSignIn(c, creds, in); err != nil {
		return nil, err
	}
	resolved, _, err := app.Resolve(*creds)
	if err != nil {
		return nil, err
	}
	u := &Update{s: s}
	if hasDocument(in) {
		text, err := s.setSource(ctx, creds, jsontext.Value(in.OpenAPI))
		if err != nil {
			return nil, err
		}
		if err := u.readNowOrLater(ctx, *creds, text); err != nil {
			return nil, err
		}
	}
	if in.Docs != nil {
		if len(*in.Docs) > api.MaxDocsBytes {
			return nil, api.Errorf(api.CodeTooLarge, "The documentation is larger than the limit of %d MiB.", api.MaxDocsBytes>>20)
		}
		docs := strings.ReplaceAll(strings.TrimPrefix(*in.Docs, "\ufeff"), "\r\n", "\n")
		docs, _, _ = strings.Cut(scrubber(resolved).Text(docs), aboutHeading)
		u.docs = &docs
	}
	return u, nil
}

func scrubber(creds connection.Credentials) *secret.Scrubber {
	return secret.NewScrubber(app.SecretsOf(creds)...)
}

// setSource returns a pasted document, or keeps a document's address in creds.
func (s *Service) setSource(ctx context.Context, creds *connection.Credentials, given jsontext.Value) ([]byte, error) {
	creds.Source = secret.Value{}
	text := []byte(given)
	var pasted string
	if json.Unmarshal(given, &pasted) == nil {
		line := strings.TrimSpace(strings.TrimPrefix(pasted, "\ufeff"))
		if line == "" {
			return nil, nil
		}
		if !strings.ContainsAny(line, " \r\n{") {
			address, err := s.env.Egress.Parse(ctx, line)
			if err != nil {
				return nil, about(api.AsError(err), "The OpenAPI document's address cannot be used.")
			}
			creds.Source = secret.New(address.String())
			return nil, nil
		}
		text = []byte(pasted)
	}
	if len(text) > api.MaxOpenAPIInlineBytes {
		return nil, api.Errorf(api.CodeTooLarge, "The OpenAPI document is larger than the limit of %d MiB for pasting. Give its address instead, for up to %d MiB.",
			api.MaxOpenAPIInlineBytes>>20, api.MaxOpenAPIBytes>>20)
	}
	return text, nil
}

// readNowOrLater reads a document unless one request could not finish the job.
func (u *Update) readNowOrLater(ctx context.Context, creds connection.Credentials, text []byte) error {
	budget := requestBudget
	if deadline, ok := ctx.Deadline(); ok {
		budget = min(budget, time.Until(deadline)/2)
	}
	limited, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	err := u.read(limited, creds, text)
	switch {
	case err != nil && (ctx.Err() != nil || !errors.Is(limited.Err(), context.DeadlineExceeded)):
		return err
	case err != nil || storedBytes(u.doc) > requestBytes:
		u.doc, u.later = nil, true
	}
	return nil
}

func storedBytes(doc *openapi.Document) int {
	n := 0
	for _, op := range doc.Operations {
		n += len(op.Description) + len(op.InputSchema)
	}
	return n
}

// read reads text, or else the document at creds.Source. With neither, there
// are no operations.
func (u *Update) read(ctx context.Context, creds connection.Credentials, text []byte) (err error) {
	pasted := text != nil
	if !pasted && creds.Source.IsZero() {
		u.doc = &openapi.Document{}
		return nil
	}
	resolved, _, err := app.Resolve(creds)
	if err != nil {
		return err
	}
	base, err := creds.Address()
	if err != nil {
		return err
	}
	header, query := app.Attached(resolved, "")
	if !pasted {
		if text, err = u.s.fetch(ctx, creds.Source, base, header, query); err != nil {
			return err
		}
	}
	// Scrubbed whole, as JSON, before anything can cut a secret in two.
	if text, err = openapi.JSON(text); err != nil {
		return err
	}
	if text = scrubber(resolved).JSON(text); pasted {
		u.text = text
	}
	supplied := slices.Concat(slices.Collect(maps.Keys(header)), slices.Collect(maps.Keys(query)), slices.Collect(maps.Keys(base.Query())))
	u.doc, err = openapi.Parse(ctx, text, openapi.Options{Base: base, Supplied: supplied})
	return err
}

// Apply stores the update and points c at it. It belongs in the change of a
// connection's Create or Update, whose one write makes all of it take hold.
func (u *Update) Apply(ctx context.Context, c *connection.Connection) (diff api.Differences, err error) {
	if err := u.applyDocs(ctx, c); err != nil {
		return diff, err
	}
	switch {
	case u.later:
		diff.Skipped = []api.Skipped{{Name: "document", Reason: "It is large or slow to fetch, so it is being read in the background."}}
		return diff, u.s.schedule(ctx, c, u.text)
	case u.doc == nil:
		return diff, nil
	case u.list == nil:
		list, err := u.s.book.PutList(ctx, *c, tools(u.doc), u.doc.Skipped)
		if err != nil {
			return diff, err
		}
		u.list = &list
	}
	c.Import = ""
	return u.s.book.UseList(ctx, c, *u.list)
}

func (u *Update) applyDocs(ctx context.Context, c *connection.Connection) error {
	old, err := u.s.book.Docs(ctx, *c)
	if err != nil {
		return err
	}
	own, about, _ := strings.Cut(old, aboutHeading)
	if u.docs != nil {
		own = *u.docs
	}
	if u.doc != nil {
		about = u.doc.About
	}
	docs := strings.TrimSpace(own)
	if about != "" {
		docs = strings.TrimSpace(docs + "\n\n" + aboutHeading + about)
	}
	if docs != old {
		c.Docs, err = u.s.book.PutDocs(ctx, *c, docs)
	}
	return err
}

func tools(doc *openapi.Document) []connection.Tool {
	all := make([]connection.Tool, len(doc.Operations))
	for i, op := range doc.Operations {
		definition, _ := json.Marshal(op) // its parts came from valid JSON
		all[i] = connection.Tool{InputSchema: []byte(op.InputSchema), Entry: connection.Entry{
			Name: op.Name, Method: op.Method, Path: op.Path, Title: op.Summary, Description: op.Description,
			ReadOnly: restclient.DefaultAccess(op.Method) == api.ReadOnly, Digest: connection.Digest(definition),
		}}
	}
	return all
}

// Refresh reads an API's document again from its address. The caller has checked
// the person's rights, and audits it.
func (s *Service) Refresh(ctx context.Context, c connection.Connection) (diff api.Differences, err error) {
	creds, err := s.book.Credentials(ctx, c)
	if err != nil {
		return diff, err
	}
	if creds.Source.IsZero() {
		diff.Skipped = []api.Skipped{{Name: "document", Reason: "The connection has no address of an OpenAPI document to read again. Give it the new document, or its address."}}
		return diff, nil
	}
	u := &Update{s: s}
	if err := u.readNowOrLater(ctx, creds, nil); err != nil {
		return diff, err
	}
	_, err = s.book.Update(ctx, c, func(next *connection.Connection) (err error) {
		if err := next.Unchanged(c); err != nil {
			return err
		}
		diff, err = u.Apply(ctx, next)
		return err
	})
	return diff, err
}
