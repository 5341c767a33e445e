package console

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// templates is parsed on first use, which a request for an asset never makes.
// Nothing in this package converts text to template.HTML, so all of it is escaped.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"asset":     assetURL,
		"badge":     badgeOf,
		"deed":      deed,
		"tile":      tileOf,
		"when":      when,
		"reveal":    reveal,
		"count":     count,
		"number":    number,
		"workspace": workspaceName,
		"person":    memberName,
		"has":       slices.Contains[[]string],
		"list":      func(items ...any) []any { return items },
	}).ParseFS(files, "templates/*.html"))
})

// render draws a whole page. Its status is that of the visit's problem, if any.
func (v *visit) render(name, title string, view any) error {
	v.Title, v.View = title, view
	v.Section, _, _ = strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/console/"), "/")
	v.Flash = v.take(flashCookie).Get("text")
	return v.draw(name)
}

func (v *visit) draw(name string) error {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, v); err != nil {
		return fmt.Errorf("draw %s: %w", name, err)
	}
	status := http.StatusOK
	if v.Problem != nil {
		status = v.Problem.Code.HTTPStatus()
	}
	send(v.w, v.r, status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

var compressors = sync.Pool{New: func() any {
	z, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return z
}}

// send compresses here because an HTTP API does not, and because a page that
// spells out a large request could otherwise be more than Lambda returns.
func send(w http.ResponseWriter, r *http.Request, status int, kind string, body []byte) {
	const worthCompressing = 8 << 10
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Vary", "Accept-Encoding")
	// A write fails only when the visitor has gone.
	if len(body) < worthCompressing || !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.WriteHeader(status)
		_, _ = w.Write(body)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	w.WriteHeader(status)
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(w)
	_, _ = z.Write(body)
	_ = z.Close()
}
