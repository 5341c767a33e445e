package action

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/access"
)

// Router serves the handlers that have routes, as the HTTP API does on AWS.
func Router(handlers ...*Handler) http.Handler {
	mux := http.NewServeMux()
	for _, h := range handlers {
		if h.Action.Path == "" {
			continue
		}
		for _, path := range append([]string{h.Action.Path}, h.Action.Also...) {
			if path == "/" {
				path = "/{$}"
			}
			mux.Handle(strings.TrimSpace(h.Action.Method+" "+strings.Replace(path, "+}", "...}", 1)), h)
		}
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, api.Errorf(api.CodeNotFound, "There is no route %.10s %.80q. The routes are in /v1/openapi.json.", r.Method, r.URL.Path))
	})
	return mux
}

// ServeHTTP implements http.Handler for a request that has been routed here.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.raw != nil {
		h.raw.ServeHTTP(w, r)
		return
	}
	var c access.Caller
	var out any
	var err error
	if h.Action.Caller != api.Anyone {
		c, err = access.Bearer(h.Action, Token(r))
	}
	if err == nil {
		out, err = h.serve(r.Context(), c, func(in any) error { return h.fill(w, r, in) })
	}
	h.encode(r.Context(), out, err).write(w)
}

// Token returns a request's bearer token, or "".
func Token(r *http.Request) string {
	scheme, token, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

// ReadBody reads a request's body, up to what Lambda would take. Its error is an *api.Error.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil || r.Body == http.NoBody {
		return nil, nil
	}
	if r.ContentLength > api.MaxPayloadBytes {
		return nil, errPayloadTooLarge()
	}
	// A stranger's claim of length earns only so much memory in advance.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), api.MaxReplyBytes)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, api.MaxPayloadBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, errPayloadTooLarge()
	}
	if err != nil {
		return nil, invalid("The request's body was cut short.")
	}
	return body.Bytes(), nil
}

func errPayloadTooLarge() error {
	return api.Errorf(api.CodeTooLarge, "The request is over the limit of %d MiB.", api.MaxPayloadBytes>>20)
}

// fill makes one input of a request's body, path and query.
func (h *Handler) fill(w http.ResponseWriter, r *http.Request, in any) error {
	body, err := ReadBody(w, r)
	if err != nil {
		return err
	}
	if err := Decode(body, in); err != nil {
		return err
	}
	for segment := range strings.SplitSeq(h.Action.Path, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok {
			name = strings.TrimSuffix(name, "}")
			if err := setField(in, name, r.PathValue(name)); err != nil {
				return err
			}
		}
	}
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalid("The query is not URL-encoded correctly.")
	}
	for name, values := range query {
		for _, value := range values {
			if err := setField(in, name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// WriteError answers with an error as every action does.
func WriteError(w http.ResponseWriter, err error) {
	out := api.ErrorReply{Error: api.AsError(err)}
	body, _ := json.Marshal(out, passThrough) // strings and numbers cannot fail
	withStatus(out, body).write(w)
}

func (r reply) write(w http.ResponseWriter) {
	header := w.Header()
	header["Content-Type"] = []string{"application/json"}
	header["Content-Length"] = []string{strconv.Itoa(len(r.body))}
	header["Cache-Control"] = []string{"no-store"}
	header["X-Content-Type-Options"] = []string{"nosniff"}
	if r.retryAfterS > 0 {
		header.Set("Retry-After", strconv.Itoa(r.retryAfterS))
	}
	if r.status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // the caller has gone, and there is nobody to tell
}
