// Package apiconn manages credential variables, and what only an API connection
// has: its documentation, fixed headers, automatic sign-in and access rules.
//
// It is the only handler that reads OpenAPI documents, which keeps that library
// out of the functions that Chief waits for.
package apiconn

import (
	"context"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// Service holds the package's actions.
type Service struct {
	env  action.Env
	book *connection.Book
}

// New returns the Service for one function.
func New(env action.Env) *Service { return &Service{env: env, book: env.Connections()} }

// PutCredential is the function of that action.
func PutCredential() action.Function {
	return action.Bind(api.PutCredential, New, (*Service).PutCredential)
}

// DeleteCredential is the function of that action.
func DeleteCredential() action.Function {
	return action.Bind(api.DeleteCredential, New, (*Service).DeleteCredential)
}

// UpdateAPI is the function of that action.
func UpdateAPI() action.Function { return action.Bind(api.UpdateAPI, New, (*Service).UpdateAPI) }

// SetAccessRules is the function of that action.
func SetAccessRules() action.Function {
	return action.Bind(api.SetAccessRules, New, (*Service).SetAccessRules)
}

// ImportOpenAPI is the function of that action.
func ImportOpenAPI() action.Function {
	return action.Bind(api.ImportOpenAPI, New, (*Service).ImportOpenAPI)
}

// Functions lists the package's functions.
func Functions() []action.Function {
	return []action.Function{PutCredential(), DeleteCredential(), UpdateAPI(), SetAccessRules(), ImportOpenAPI()}
}

// editAPI reads an API connection that the caller may edit.
func (s *Service) editAPI(ctx context.Context, caller access.Caller, handle string) (access.Person, connection.Connection, error) {
	p, c, err := s.book.For(ctx, caller, handle, access.Person.MayEdit)
	if err == nil && c.Type != api.TypeAPI {
		err = invalid("%q is an MCP app, and only an API connection has these settings.", c.Handle)
	}
	return p, c, err
}

func invalid(format string, args ...any) error { return api.Errorf(api.CodeInvalid, format, args...) }
