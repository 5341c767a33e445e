package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/client"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// A page answers one request. If it returns an error it has written nothing,
// and the visitor is shown the error instead.
type page func(*visit) error

// visit is one request. Its exported fields are what every template can use.
type visit struct {
	w      http.ResponseWriter
	r      *http.Request
	env    action.Env
	client *client.Client
	// pending counts, once, the approvals that wait for this person.
	pending func() int

	// Me is nil until the visitor is known.
	Me *api.Me
	// Form is what was typed, for a form that is shown again. No template reads
	// a secret from it.
	Form url.Values
	// Problem is why the form was refused.
	Problem *api.Error
	// Flash reports what the request before this one did.
	Flash string
	// Title, Section and View are the page's own.
	Title, Section string
	View           any
}

// maxFormBytes leaves room for the largest inline OpenAPI document.
const maxFormBytes = api.MaxOpenAPIInlineBytes + 1<<20

func serve(env action.Env, p page) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r, env: env}
		v.client = v.clientFor(v.token())
		err := v.readForm()
		if err == nil {
			err = p(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) readForm() error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	err := v.r.ParseForm()
	if err == nil {
		err = v.r.ParseMultipartForm(maxFormBytes)
	}
	v.Form = v.r.Form
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return api.Errorf(api.CodeTooLarge, "That is more than the %d MiB that a form can carry. Go back, and give a large OpenAPI document by its address.", api.MaxOpenAPIInlineBytes>>20)
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return api.Errorf(api.CodeInvalid, "That request could not be read. Go back and try again.")
	}
	return nil
}

// signedIn runs p for a known visitor, and sends any other to sign in.
func signedIn(p page) page {
	return func(v *visit) error {
		if v.token() == "" {
			return v.askToSignIn()
		}
		v.pending = sync.OnceValue(v.countPending)
		// A post may change the count, so there it waits until the page is drawn.
		if v.r.Method == http.MethodGet {
			var counting sync.WaitGroup
			counting.Go(func() { v.pending() })
			defer counting.Wait()
		}
		me, err := ask(v, api.GetMe, api.Empty{})
		if api.CodeOf(err) == api.CodeUnauthenticated {
			v.forget(sessionCookie)
			return v.askToSignIn()
		}
		if err != nil {
			return err
		}
		if wanted := v.Form.Get("workspace"); wanted != "" && wanted != me.Workspace.ID {
			return v.offerSignIn(signInView{Workspace: wanted, Next: v.here(), Elsewhere: workspaceName(me.Workspace)})
		}
		v.Me = &me
		return p(v)
	}
}

// ask calls the API as the visitor.
func ask[In, Out any](v *visit, op api.Op[In, Out], in In) (Out, error) {
	return client.Do(v.r.Context(), v.client, op, in)
}

// field is a form value without the spaces that pasting leaves around it.
func (v *visit) field(name string) string { return strings.TrimSpace(v.Form.Get(name)) }

// text is a textarea's value. Browsers send its line ends as CRLF.
func (v *visit) text(name string) string { return strings.ReplaceAll(v.Form.Get(name), "\r\n", "\n") }

// here is the address to come back to after signing in. A post is not repeated.
func (v *visit) here() string {
	if v.r.Method != http.MethodGet {
		return api.ConsolePath
	}
	return v.r.URL.RequestURI()
}

// Link is this page's address with the given query keys set to the given
// values, or removed by an empty one.
func (v *visit) Link(pairs ...string) string {
	query := v.r.URL.Query()
	for i := 0; i < len(pairs); i += 2 {
		if query.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// done ends a post that worked: the next page says so, and a reload repeats nothing.
func (v *visit) done(message, to string) error {
	v.remember(flashCookie, url.Values{"text": {message}})
	return v.redirect(to)
}

// refused ends a post that did not work by showing its form again, as typed.
func (v *visit) refused(err error, form page) error {
	v.Problem = v.explain(err)
	return form(v)
}

// explain is what the visitor is told of err. Any other detail goes to the log.
func (v *visit) explain(err error) *api.Error {
	_, known := errors.AsType[*api.Error](err)
	if !known && v.r.Context().Err() == nil {
		v.env.Fault(v.r.Context(), err, "route", v.r.Pattern)
	}
	return api.AsError(err)
}

func (v *visit) fail(err error) {
	v.Problem = v.explain(err)
	if err := v.render("error", errorTitle(v.Problem.Code), nil); err != nil {
		http.Error(v.w, v.explain(err).Message, http.StatusInternalServerError)
	}
}

// collect reads every page of a list, through a function that reads one.
func collect[T any](read func(next string) ([]T, string, error)) ([]T, error) {
	var all []T
	for next := ""; ; {
		items, after, err := read(next)
		if all = append(all, items...); err != nil || after == "" {
			return all, err
		}
		next = after
	}
}

// withQuery adds one query value to a path, unless it is empty.
func withQuery(path, key, value string) string {
	if value == "" {
		return path
	}
	return path + "?" + url.Values{key: {value}}.Encode()
}
