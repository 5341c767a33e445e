// Package billing is a small, real REST API for the demo and for tests. It
// keeps its invoices in memory, and describes itself at /openapi.yaml.
package billing

import (
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// OpenAPI is the API's description, in YAML.
//
//go:embed openapi.yaml
var OpenAPI string

const defaultPageSize = 20

// Invoice is a bill to a customer. Its State is "open", "paid" or "void".
type Invoice struct {
	ID          string `json:"id"`
	Customer    string `json:"customer"`
	AmountCents int    `json:"amount_cents"`
	State       string `json:"state"`
	Memo        string `json:"memo,omitempty"`
}

// Options configure a Server.
type Options struct {
	// Token, if set, is the bearer token that every request must carry, other
	// than one for the description.
	Token string
}

// Server is the API, served at the root. It is safe for concurrent use.
type Server struct {
	token string
	mux   *http.ServeMux

	mu       sync.Mutex
	invoices []Invoice
}

// New returns an API with a few invoices.
func New(opts Options) *Server {
	s := &Server{token: opts.Token, mux: http.NewServeMux(), invoices: []Invoice{
		{"in_1001", "Acme", 120000, "open", "Annual plan"},
		{"in_1002", "Acme", 4500, "paid", "Extra seats"},
		{"in_1003", "Globex", 30000, "open", "Quarterly plan"},
		{"in_1004", "Initech", 9900, "open", "Onboarding"},
	}}
	s.mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = fmt.Fprint(w, OpenAPI)
	})
	s.route("GET /invoices", s.list)
	s.route("POST /invoices", s.create)
	s.route("POST /invoices/search", s.search)
	s.route("GET /invoices/{id}", s.withInvoice(func(_ *http.Request, in *Invoice) (int, any) { return http.StatusOK, *in }))
	s.route("POST /invoices/{id}/void", s.withInvoice(void))
	s.route("POST /invoices/{id}/payments", s.withInvoice(pay))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Invoices returns the invoices as they stand.
func (s *Server) Invoices() []Invoice {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.invoices)
}

// handler answers with a status and a JSON body. It runs under the lock.
type handler func(reply http.Header, r *http.Request) (status int, body any)

type problem struct {
	Error string `json:"error"`
}

func (s *Server) route(pattern string, h handler) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		status, body := http.StatusUnauthorized, any(problem{"Send the API key as a bearer token."})
		if s.token == "" || subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) == 1 {
			status, body = h(w.Header(), r)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // only the client can have gone
	})
}

func (s *Server) withInvoice(h func(*http.Request, *Invoice) (int, any)) handler {
	return func(_ http.Header, r *http.Request) (int, any) {
		i := slices.IndexFunc(s.invoices, func(in Invoice) bool { return in.ID == r.PathValue("id") })
		if i < 0 {
			return http.StatusNotFound, problem{"There is no such invoice."}
		}
		return h(r, &s.invoices[i])
	}
}

func (s *Server) matching(keep func(Invoice) bool) []Invoice {
	return slices.DeleteFunc(append([]Invoice{}, s.invoices...), func(in Invoice) bool { return !keep(in) })
}

func (s *Server) list(reply http.Header, r *http.Request) (int, any) {
	query := r.URL.Query()
	found := s.matching(func(in Invoice) bool {
		return (!query.Has("state") || slices.Contains(query["state"], in.State)) &&
			(!query.Has("customer") || strings.EqualFold(query.Get("customer"), in.Customer))
	})
	if i := slices.IndexFunc(found, func(in Invoice) bool { return in.ID == query.Get("after") }); i >= 0 {
		found = found[i+1:]
	}
	size, err := strconv.Atoi(query.Get("limit"))
	if err != nil || size < 1 {
		size = defaultPageSize
	}
	if len(found) > size {
		found = found[:size]
		query.Set("after", found[size-1].ID)
		reply.Set("Link", fmt.Sprintf(`<http://%s/invoices?%s>; rel="next"`, r.Host, query.Encode()))
	}
	return http.StatusOK, found
}

// search only reads, but by POST: the case for an admin's access rule.
func (s *Server) search(_ http.Header, r *http.Request) (int, any) {
	var in struct{ Text string }
	if json.NewDecoder(r.Body).Decode(&in) != nil {
		return http.StatusBadRequest, problem{"Send the text to look for as JSON."}
	}
	return http.StatusOK, s.matching(func(inv Invoice) bool {
		return strings.Contains(strings.ToLower(inv.Customer+" "+inv.Memo), strings.ToLower(in.Text))
	})
}

func (s *Server) create(_ http.Header, r *http.Request) (int, any) {
	var in Invoice
	if json.NewDecoder(r.Body).Decode(&in) != nil || in.Customer == "" || in.AmountCents < 1 {
		return http.StatusUnprocessableEntity, problem{"An invoice needs a customer and a positive amount_cents."}
	}
	in.ID, in.State = fmt.Sprintf("in_%d", 1001+len(s.invoices)), "open"
	s.invoices = append(s.invoices, in)
	return http.StatusCreated, in
}

func void(_ *http.Request, in *Invoice) (int, any) { return settle(in, "void") }

func pay(r *http.Request, in *Invoice) (int, any) {
	if r.PostFormValue("source[type]") == "" {
		return http.StatusUnprocessableEntity, problem{"A payment is a form with source[type]."}
	}
	return settle(in, "paid")
}

func settle(in *Invoice, state string) (int, any) {
	if in.State != "open" {
		return http.StatusConflict, problem{"The invoice is already " + in.State + "."}
	}
	in.State = state
	return http.StatusOK, *in
}
