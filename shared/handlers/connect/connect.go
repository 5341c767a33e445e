// Package connect holds the actions that ask an app for its tools: adding a
// connection, reconnecting it, refreshing its list, and the daily check.
//
// Each talks to the app first and writes afterwards, so an app that cannot be
// reached leaves everything as it was.
package connect

import (
	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/handlers/apiconn"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/plumbing/signin"
	"github.com/liaison/liaison/shared/records/connection"
)

// Service is safe for concurrent use.
type Service struct {
	env     action.Env
	book    *connection.Book
	apps    *app.Dialer
	signIns *signin.Service
	apis    *apiconn.Service
}

// New returns a Service.
func New(env action.Env) *Service {
	return &Service{env: env, book: env.Connections(), apps: app.New(env), signIns: signin.New(env), apis: apiconn.New(env)}
}

// AddConnection is the function add-connection.
func AddConnection() action.Function { return action.Bind(api.AddConnection, New, (*Service).Add) }

// Reconnect is the function reconnect.
func Reconnect() action.Function { return action.Bind(api.Reconnect, New, (*Service).Reconnect) }

// RefreshTools is the function refresh-tools.
func RefreshTools() action.Function { return action.Bind(api.RefreshTools, New, (*Service).Refresh) }

// CheckTools is the function check-tools.
func CheckTools() action.Function { return action.Bind(api.CheckTools, New, (*Service).Check) }

// Functions lists the package's functions.
func Functions() []action.Function {
	return []action.Function{AddConnection(), Reconnect(), RefreshTools(), CheckTools()}
}
