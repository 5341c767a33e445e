package apiconn

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/secret"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/app"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
)

// PutCredential adds or replaces a variable, on a connection of either type. An
// approval that uses the old value will not run with the new one.
func (s *Service) PutCredential(ctx context.Context, caller access.Caller, in api.PutCredentialInput) (api.ConnectionReply, error) {
	p, c, err := s.book.For(ctx, caller, in.Handle, access.Person.MayEdit)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	if i := slices.IndexFunc(c.Variables, func(v api.CredentialInfo) bool { return v.Name == in.Name }); i >= 0 && len(in.Allow) == 0 {
		in.Allow = c.Variables[i].Allow
	}
	v, err := secret.NewVariable(in.Name, string(in.Value), in.Allow)
	if err != nil {
		return api.ConnectionReply{}, err
	}
	v.Revision = "#" + store.NewRev()
	row := c.Row(p, api.PutCredential.Action)
	row.Detail = fmt.Sprintf("name=%s allow=%s", v.Name, v.Allow)
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		if c, err = s.scrubStored(ctx, c, v.Value); err != nil {
			return err
		}
		c, err = s.editCredentials(ctx, c, func(creds *connection.Credentials) error {
			if i := indexOf(creds.Variables, v.Name); i >= 0 {
				creds.Variables[i] = v
			} else if creds.Variables = append(creds.Variables, v); len(creds.Variables) > secret.MaxVariables {
				return api.Errorf(api.CodeLimitReached, "A connection can have %d credentials at most. Delete one first.", secret.MaxVariables)
			}
			return nil
		})
		return err
	})
	return api.ConnectionReply{Connection: c.View(p)}, err
}

// DeleteCredential deletes a variable, unless every request depends on it.
func (s *Service) DeleteCredential(ctx context.Context, caller access.Caller, in api.DeleteCredentialInput) (api.ConnectionReply, error) {
	// As with disconnecting, a secret can be taken back whatever the plan.
	p, c, err := s.book.For(ctx, caller, in.Handle, func(p access.Person, handle string, sharing access.Sharing) error {
		if p.Can(sharing).Edit {
			return nil
		}
		return p.MayEdit(handle, sharing)
	})
	if err != nil {
		return api.ConnectionReply{}, err
	}
	// The name is not quoted or audited until it is known to be one.
	missing := api.Errorf(api.CodeNotFound, "The connection has no credential of that name.")
	if !slices.ContainsFunc(c.Variables, func(v api.CredentialInfo) bool { return v.Name == in.Name }) {
		return api.ConnectionReply{}, missing
	}
	row := c.Row(p, api.DeleteCredential.Action)
	row.Detail = "name=" + in.Name
	err = s.env.Audit().Change(ctx, row, func() (err error) {
		c, err = s.editCredentials(ctx, c, func(creds *connection.Credentials) error {
			creds.Variables = slices.DeleteFunc(creds.Variables, func(v secret.Variable) bool { return v.Name == in.Name })
			return nil
		})
		return err
	})
	return api.ConnectionReply{Connection: c.View(p)}, err
}

func indexOf(variables []secret.Variable, name string) int {
	return slices.IndexFunc(variables, func(v secret.Variable) bool { return v.Name == name })
}

// editCredentials makes a change unless it would leave the fixed headers or
// the sign-in referring to a credential that they cannot have.
func (s *Service) editCredentials(ctx context.Context, c connection.Connection, change func(*connection.Credentials) error) (connection.Connection, error) {
	return s.book.EditCredentials(ctx, c, func(creds *connection.Credentials) error {
		if err := change(creds); err != nil {
			return err
		}
		if _, _, err := app.Resolve(*creds); err != nil {
			return api.Errorf(api.CodeConflict, "Nothing was changed, because the connection's fixed headers or its sign-in would stop working. %v", err)
		}
		return nil
	})
}

// scrubStored masks new secrets in the documentation and the tools, which were
// stored when nobody knew that they were secrets.
func (s *Service) scrubStored(ctx context.Context, c connection.Connection, values ...secret.Value) (connection.Connection, error) {
	scrub := secret.NewScrubber(values...)
	if scrub == nil {
		return c, nil
	}
	return s.book.Update(ctx, c, func(c *connection.Connection) error {
		docs, err := s.book.Docs(ctx, *c)
		if clean := scrub.Text(docs); clean != docs {
			c.Docs, err = s.book.PutDocs(ctx, *c, clean)
		}
		if err != nil {
			return err
		}
		return s.scrubTools(ctx, c, scrub)
	})
}

func (s *Service) scrubTools(ctx context.Context, c *connection.Connection, scrub *secret.Scrubber) error {
	index, err := s.book.Index(ctx, *c)
	if err != nil {
		return err
	}
	tools, err := s.book.Tools(ctx, *c, index.Names())
	if err != nil {
		return err
	}
	changed := false
	for i, t := range tools {
		raw, err := json.Marshal(t)
		if err != nil {
			return err
		}
		if clean := scrub.JSON(raw); !slices.Equal(clean, raw) {
			tools[i] = connection.Tool{}
			if err := json.Unmarshal(clean, &tools[i]); err != nil {
				return err
			}
			tools[i].Digest, changed = connection.Digest(clean), true
		}
	}
	if !changed {
		return nil
	}
	list, err := s.book.PutList(ctx, *c, tools, index.Skipped)
	if err == nil {
		_, err = s.book.UseList(ctx, c, list)
	}
	return err
}
