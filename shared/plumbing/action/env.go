package action

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/liaison/liaison/shared/leaves/archive"
	"github.com/liaison/liaison/shared/leaves/egress"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/leaves/workflow"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/approval"
	"github.com/liaison/liaison/shared/records/audit"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/limit"
	"github.com/liaison/liaison/shared/records/turn"
)

// Env is all that a function can reach. A runtime fills in at least what the
// action needs, and Function.Start takes away the rest.
type Env struct {
	Store    store.Store
	Keys     vault.Keys
	Signer   vault.Signer
	Workflow workflow.Workflow
	Events   events.Publisher
	Egress   *egress.Guard
	Archive  archive.Backend
	// API reaches Liaison's own HTTP API at BaseURL.
	API http.RoundTripper

	// BaseURL is Liaison's public origin, with no trailing slash.
	BaseURL string
	Now     func() time.Time
	Log     *slog.Logger

	// Vault is made from Keys by Function.Start. Each function has its own, with
	// its own cached keys, as it does on Lambda.
	Vault *vault.Vault

	connections *connection.Book
}

// Fault logs an error of Liaison's own. It is the only thing logged at the error
// level, which is what alarms count. The text of err must be safe to keep.
func (e Env) Fault(ctx context.Context, err error, attrs ...any) {
	e.Log.ErrorContext(ctx, "fault", append(attrs, "error", err.Error())...)
}

// Note is Fault for a step whose failure must not change the reply. A nil error
// is no fault.
func (e Env) Note(ctx context.Context, workspace string, err error) {
	if err != nil {
		e.Fault(ctx, err, "workspace", workspace)
	}
}

// Directory returns the workspaces, members and tokens.
func (e Env) Directory() access.Directory { return access.Directory{Store: e.Store, Now: e.Now} }

// Audit returns the audit log.
func (e Env) Audit() *audit.Log { return audit.New(e.Store, e.Now) }

// Approvals returns the approvals.
func (e Env) Approvals() approval.Book {
	return approval.Book{Store: e.Store, Vault: e.Vault, Workflow: e.Workflow, Events: e.Events, Now: e.Now}
}

// Connections returns the connections, with this function's cache of tools.
func (e Env) Connections() *connection.Book { return e.connections }

// Limiter returns the rate limits.
func (e Env) Limiter() limit.Limiter { return limit.Limiter{Store: e.Store, Now: e.Now} }

// Marks returns the marks of turns.
func (e Env) Marks() turn.Marks { return turn.Marks{Store: e.Store, Now: e.Now} }
