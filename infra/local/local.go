// Package local runs every function in one process. It stands in for what AWS
// provides around them: the HTTP API, the Invoke API and its policies, the
// workflow and the schedules.
package local

import (
	"cmp"
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/handlers/activity"
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/handlers/authorize"
	"github.com/liaison/liaison/shared/handlers/call"
	"github.com/liaison/liaison/shared/handlers/catalog"
	"github.com/liaison/liaison/shared/handlers/connect"
	"github.com/liaison/liaison/shared/handlers/console"
	"github.com/liaison/liaison/shared/handlers/decide"
	"github.com/liaison/liaison/shared/handlers/export"
	"github.com/liaison/liaison/shared/handlers/guard"
	"github.com/liaison/liaison/shared/handlers/login"
	"github.com/liaison/liaison/shared/handlers/mcpserver"
	"github.com/liaison/liaison/shared/handlers/member"
	"github.com/liaison/liaison/shared/handlers/reference"
	"github.com/liaison/liaison/shared/handlers/sweep"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/workflow"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Functions lists the function of every action.
func Functions() []action.Function {
	return slices.Concat(
		activity.Functions(), apiconn.Functions(), authorize.Functions(), call.Functions(), catalog.Functions(),
		connect.Functions(), console.Functions(), decide.Functions(), export.Functions(), guard.Functions(),
		login.Functions(), mcpserver.Functions(), member.Functions(), reference.Functions(), sweep.Functions(),
	)
}

// Config is what a Server is made from.
type Config struct {
	// Env needs no API or Workflow, which are the Server's own. Without Events,
	// events go to the log.
	Env action.Env
	// Host and Chief sign direct Invokes, with the rights of their AWS policies.
	Host, Chief Key
	// Around, if set, wraps the workflow that the functions see.
	Around func(workflow.Workflow) workflow.Workflow
}

// Server is a running Liaison. It is safe for concurrent use.
type Server struct {
	config   Config
	handlers map[string]*action.Handler
	routes   http.Handler
	flow     *flow
}

// New starts every function. Nothing runs on a schedule until Schedule is called.
func New(config Config) *Server {
	s := &Server{config: config, handlers: map[string]*action.Handler{}}
	s.flow = newFlow(s.Run)
	env := config.Env
	env.API, env.Workflow = inProcess{s}, s.flow
	env.Events = cmp.Or[events.Publisher](env.Events, events.Log{Logger: env.Log})
	if config.Around != nil {
		env.Workflow = config.Around(s.flow)
	}
	var all []*action.Handler
	for _, f := range Functions() {
		h := f.Start(env)
		s.handlers[f.Action.Name], all = h, append(all, h)
	}
	s.routes = action.Router(all...)
	return s
}

// ServeHTTP serves the HTTP API and Lambda's Invoke API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if name, ok := invoked(r); ok {
		s.invoke(w, r, name)
		return
	}
	s.routes.ServeHTTP(w, r)
}

// Run invokes a function, as the workflow or a schedule does.
func (s *Server) Run(ctx context.Context, a *api.Action, payload []byte) ([]byte, error) {
	return s.handlers[a.Name].Invoke(ctx, payload)
}

// eagerly replaces a schedule of a minute, which is only the shortest that AWS has.
const eagerly = 2 * time.Second

// Schedule runs each scheduled action now, and then at its interval. It returns
// once ctx has ended, and the runs under way with it.
func (s *Server) Schedule(ctx context.Context) {
	var all sync.WaitGroup
	for _, a := range api.Actions() {
		every := a.Every
		if every == time.Minute {
			every = eagerly
		}
		if every > 0 {
			// The function logs its own faults, and the next run is the retry.
			all.Go(func() { repeat(ctx, every, func() { _, _ = s.Run(ctx, a, nil) }) })
		}
	}
	all.Wait()
}

func repeat(ctx context.Context, every time.Duration, work func()) {
	for tick := time.Tick(every); ; {
		work()
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Idle waits until no task of the workflow is running.
func (s *Server) Idle() { s.flow.idle() }

// Close stops the workflow, and waits for the tasks that it has begun.
func (s *Server) Close() { s.flow.close() }

// inProcess takes the console's requests to the API without a socket.
type inProcess struct{ server *Server }

func (t inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	t.server.routes.ServeHTTP(w, r.Clone(r.Context()))
	return w.Result(), nil
}
