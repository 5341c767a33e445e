// Package sweep finishes what a crash interrupted, and deletes what has expired.
// It takes its work from the due list, and so never scans.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/plumbing/upkeep"
	"github.com/liaison/liaison/shared/records/access"
	"github.com/liaison/liaison/shared/records/due"
)

type service struct{ env action.Env }

// Functions lists the package's functions.
func Functions() []action.Function { return []action.Function{Sweep()} }

// Sweep is the function sweep.
func Sweep() action.Function {
	return action.Bind(api.Sweep, func(env action.Env) service { return service{env} }, service.sweep)
}

func (s service) sweep(ctx context.Context, _ access.Caller, _ api.Empty) (api.Empty, error) {
	return api.Empty{}, due.Drain(ctx, s.env.Store, due.Sweep, s.env.Now(), s.work)
}

func (s service) work(ctx context.Context, j due.Job) (again time.Time, err error) {
	switch j.Kind {
	case due.Approval:
		return s.env.Approvals().Tend(ctx, j)
	case due.Connection:
		err = errors.Join(s.env.Connections().DropReservation(ctx, j.Workspace, j.ID), upkeep.Connection(ctx, s.env, j.Workspace, j.ID))
	case due.Version:
		err = s.env.Connections().DropVersion(ctx, j.Workspace, j.ID, j.Ref)
	case due.Member:
		err = upkeep.Member(ctx, s.env, j.Workspace, j.ID)
	case due.Workspace:
		err = upkeep.Workspace(ctx, s.env, j.Workspace)
	case due.Secret:
		err = s.dropExpired(ctx, j)
	default:
		err = fmt.Errorf("the sweep does not know the job %q", j.Kind)
	}
	return time.Time{}, err
}

func (s service) dropExpired(ctx context.Context, j due.Job) error {
	key := store.In(store.Secrets, j.Workspace)
	key.SK = j.ID
	row, err := store.Find(ctx, s.env.Store, key)
	if err != nil || row.Expires.IsZero() || row.Expires.After(s.env.Now()) {
		return err
	}
	// A conflict means that the row has been replaced by one with a job of its own.
	if err := s.env.Store.Delete(ctx, key, store.IfRev(row.Rev)); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}
