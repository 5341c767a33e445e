// Package openapi reads an OpenAPI 3.0, 3.1 or Swagger 2.0 document, in JSON or
// YAML, into operations with self-contained input schemas.
//
// kin-openapi decodes the parts and converts Swagger's, but is not given the
// whole document. Its loader fails on the first flaw and reads every response
// and example, which is most of a large document. Here a flaw costs only the
// part that has it, and only what a request needs is read.
package openapi

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

const (
	// maxSkipped keeps the list of flaws short enough to read, and to store.
	maxSkipped = 100

	maxNameBytes        = 128
	maxPathBytes        = 512
	maxSummaryBytes     = 200
	maxDescriptionBytes = 2000
	maxAboutBytes       = 8000
)

// Options say how the API is connected.
type Options struct {
	// Base is the connection's base URL. Paths come out relative to it.
	Base *url.URL
	// Supplied names the headers and query keys that the connection sends by
	// itself. They are left out of the schemas.
	Supplied []string
}

// Document is what could be read of a document. Its text is the app's words.
type Document struct {
	// About is its title, its description and how it says to sign in.
	About      string
	Operations []Operation
	// Skipped names what was left out: whole operations, or parts of them.
	Skipped []api.Skipped
}

// Operation is one method on one path.
type Operation struct {
	// Name is its operationId, or its method and path. It is unique.
	Name         string
	Method, Path string
	Summary      string
	Description  string
	// InputSchema describes the path, query, headers and body of a step.
	InputSchema jsontext.Value
}

// reader reads one document.
type reader struct {
	Options
	Document
	root    *node
	swagger bool
	decoded map[*node]any
	// taken holds the names, and the methods and paths, given out so far.
	taken   map[string]bool
	unnamed int
}

// Parse reads a document. It fails, with an *api.Error, only if the document is
// not OpenAPI at all or is past a limit; or with ctx's error once that ends.
func Parse(ctx context.Context, data []byte, opts Options) (*Document, error) {
	whole, err := JSON(data)
	if err != nil {
		return nil, err
	}
	r := &reader{Options: opts, root: &node{raw: whole}, decoded: map[*node]any{}, taken: map[string]bool{}}
	if err := r.checkVersion(); err != nil {
		return nil, err
	}
	r.About = r.about()
	paths := slices.DeleteFunc(members(r.root.get("paths")), func(m member) bool { return strings.HasPrefix(m.name, "x-") })
	mount := r.mount(paths)
	for _, p := range paths {
		if err := r.readPath(ctx, p, mount); err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 {
		r.skip("paths", "The document lists no paths, so it has no operations to call.")
	}
	if r.unnamed > 0 {
		r.Skipped = append(r.Skipped, api.Skipped{Name: fmt.Sprintf("%d more", r.unnamed), Reason: "Too many to list."})
	}
	return &r.Document, nil
}

func (r *reader) checkVersion() error {
	version := cmp.Or(asText(r.root.get("openapi")), asText(r.root.get("swagger")))
	switch major, _, _ := strings.Cut(version, "."); major {
	case "":
		return unreadable(`it has no "openapi" or "swagger" field at its top level. Other documentation goes in docs`)
	case "2":
		r.swagger = true
	case "3":
	default:
		return unreadable("its version is neither OpenAPI 3 nor Swagger 2.0")
	}
	return nil
}

func (r *reader) readPath(ctx context.Context, p member, m mount) error {
	item, err := r.follow(&node{raw: p.value})
	if err == nil && item.raw.Kind() != '{' {
		err = errMalformed
	}
	if err != nil {
		r.skip(p.name, "This path was left out: "+err.Error()+".")
		return nil //nolint:nilerr // it is named among the skipped
	}
	for _, op := range members(item.raw) {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch method := strings.ToUpper(op.name); method {
		case "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS":
			if reason := r.readOperation(method, p.name, item, &node{raw: op.value}, m); reason != "" {
				r.skip(method+" "+p.name, "This operation was left out: "+reason+".")
			}
		case "TRACE", "QUERY", "ADDITIONALOPERATIONS":
			r.skip(method+" "+p.name, "This operation was left out: Liaison does not send its method.")
		}
		if len(r.Operations) > api.MaxTools {
			return api.Errorf(api.CodeLimitReached, "The OpenAPI document has more than the limit of %d operations. Use a longer base URL, which keeps only the operations under it, or a smaller document.", api.MaxTools)
		}
	}
	return nil
}

// readOperation adds an operation, or says why not.
func (r *reader) readOperation(method, documented string, item, op *node, m mount) (reason string) {
	defer func() {
		// The library dereferences some nulls that a flawed document can hold.
		if recover() != nil {
			reason = errMalformed.Error()
		}
	}()
	op, err := r.follow(op)
	if err != nil {
		return err.Error()
	}
	if op.raw.Kind() != '{' || len(documented) > maxPathBytes || strings.ContainsFunc(documented, unicode.IsControl) {
		return errMalformed.Error()
	}
	path, reason := m.place(r, documented, item, op)
	if reason != "" {
		return reason
	}
	path = bare(path)
	route := method + " " + path
	if r.taken[route] {
		return "the document has it twice, and the first was kept"
	}
	name := asText(op.get("operationId"))
	if name == "" || r.taken[name] || len(name) > maxNameBytes || strings.ContainsFunc(name, notInName) {
		name = route
	}
	description := clip(asText(op.get("description")), maxDescriptionBytes)
	if asText(op.get("deprecated")) == "true" {
		description = strings.TrimSpace("Deprecated. " + description)
	}
	r.Operations = append(r.Operations, Operation{
		Name: name, Method: method, Path: path,
		Summary:     clip(cmp.Or(asText(op.get("summary")), asText(item.get("summary"))), maxSummaryBytes),
		Description: description,
		InputSchema: r.inputSchema(route, method, path, item, op),
	})
	r.taken[route], r.taken[name] = true, true
	return ""
}

var (
	placeholder     = regexp.MustCompile(`\{[^{}]*\}`)
	barePlaceholder = regexp.MustCompile(`^\{[\w.+*-]{1,40}\}$`)
)

// bare keeps prose out of a path, which Chief sees without a turn, and auditors too.
func bare(path string) string {
	path = placeholder.ReplaceAllStringFunc(path, func(name string) string {
		if barePlaceholder.MatchString(name) {
			return name
		}
		return "{value}"
	})
	var out strings.Builder
	for _, r := range path {
		if notInName(r) {
			out.WriteString(url.PathEscape(string(r)))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// notInName keeps prose out of names, which Chief sees without a turn.
func notInName(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }

func (r *reader) skip(name, reason string) {
	s := api.Skipped{Name: clip(name, maxPathBytes), Reason: reason}
	switch {
	case slices.Contains(r.Skipped, s):
	case len(r.Skipped) < maxSkipped:
		r.Skipped = append(r.Skipped, s)
	default:
		r.unnamed++
	}
}

// clip cuts text to at most n bytes and a mark, at the end of a word if it has any.
func clip(text string, n int) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if len(text) <= n {
		return text
	}
	if space := strings.LastIndexAny(text[:n], " \n"); space > n/2 {
		n = space
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}
