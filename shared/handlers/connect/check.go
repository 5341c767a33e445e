package connect

import (
	"context"
	"fmt"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/connection"
	"github.com/liaison/liaison/shared/records/due"
)

// recheckAfter is when an app that could not be read is tried again. One that is
// down at the same hour each night is then still checked.
const recheckAfter = 5 * time.Hour

// Check runs the daily checks that are due. Those that it has no time for stay
// due for the next run.
func (s *Service) Check(ctx context.Context, _ access.Caller, _ api.Empty) (api.Empty, error) {
	return api.Empty{}, due.Drain(ctx, s.env.Store, due.Checks, s.env.Now(), s.check)
}

// check compares one app's live list with the stored one. It never replaces the
// list: it flags a difference, and guards what can no longer be trusted.
func (s *Service) check(ctx context.Context, job due.Job) (again time.Time, err error) {
	c, err := s.book.Get(ctx, job.Workspace, job.ID)
	if api.CodeOf(err) == api.CodeNotFound || err == nil && c.ID != job.Ref {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	tomorrow := s.env.Now().Add(connection.CheckEvery)
	w, err := s.env.Directory().Workspace(ctx, c.Workspace)
	if api.CodeOf(err) == api.CodeUnavailable {
		return time.Time{}, err
	}
	if err != nil || w.Active() != nil || c.Status == api.Disconnected || c.List == "" {
		return tomorrow, nil //nolint:nilerr // there is nothing to check today
	}

	// The check has a session of its own, unless only a person's sign-in will do.
	user := ""
	if c.EachPerson() {
		user = c.Owner
	}
	found, err := s.liveTools(ctx, c, user)
	switch {
	case api.CodeOf(err) == api.CodeUnavailable, err != nil && ctx.Err() != nil:
		return time.Time{}, err
	case err != nil:
		return s.env.Now().Add(recheckAfter), s.noteProblem(ctx, c, "The daily check could not read the app's tools. "+err.Error())
	}
	return tomorrow, overtaken(s.noteDrift(ctx, c, found.Tools))
}

func (s *Service) noteDrift(ctx context.Context, was connection.Connection, live []connection.Tool) error {
	// A dry run, so that the usual day with no news writes nothing.
	next := was
	guarded, err := s.book.NoteDrift(ctx, &next, live)
	if err != nil {
		return err
	}
	if next.Drifted == was.Drifted && len(guarded) == 0 {
		return s.noteProblem(ctx, was, "")
	}
	row := api.AuditRow{
		Workspace: was.Workspace, Action: api.CheckTools.Name, Connection: was.Handle,
		Detail: fmt.Sprintf("drifted=%t guarded=%d", next.Drifted, len(guarded)),
	}
	err = s.env.Audit().Change(ctx, row, func() error {
		_, err := s.book.Update(ctx, was, func(c *connection.Connection) error {
			if c.List != was.List {
				return api.Errorf(api.CodeConflict, "The list was refreshed during the check.")
			}
			c.Problem = ""
			_, err := s.book.NoteDrift(ctx, c, live)
			return err
		})
		return err
	})
	if err == nil && len(guarded) > 0 {
		upkeep.After(ctx, s.env, was)
	}
	return err
}

func (s *Service) noteProblem(ctx context.Context, was connection.Connection, problem string) error {
	if was.Problem == problem {
		return nil
	}
	_, err := s.book.Update(ctx, was, func(c *connection.Connection) error {
		c.Problem = problem
		return c.Unchanged(was)
	})
	return overtaken(err)
}

// overtaken drops the error of a check whose connection someone has changed or
// removed meanwhile. Only a fault is worth another attempt.
func overtaken(err error) error {
	if api.CodeOf(err) == api.CodeUnavailable {
		return err
	}
	return nil
}
