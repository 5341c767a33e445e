// Package reference describes Liaison's own API as an OpenAPI document. All of
// it is derived from the table of actions, so it cannot fall behind.
package reference

import (
	"net/http"
	"sync"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Functions returns the package's functions.
func Functions() []action.Function { return []action.Function{OpenAPI()} }

// OpenAPI serves the document to anyone: it says nothing of any workspace.
func OpenAPI() action.Function {
	return action.BindHTTP(api.OpenAPI, func(env action.Env) http.Handler {
		document := sync.OnceValues(func() ([]byte, error) { return Document(env.BaseURL) })
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			text, err := document()
			if err != nil {
				env.Fault(r.Context(), err)
				action.WriteError(w, err)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Access-Control-Allow-Origin", "*") // for viewers that run in a browser
			_, _ = w.Write(text)                               // the caller has gone
		})
	})
}
