package action

import (
	"context"
	"fmt"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/events"
	"github.com/liaison/liaison/shared/leaves/store"
	"github.com/liaison/liaison/shared/leaves/vault"
	"github.com/liaison/liaison/shared/records/connection"
)

// narrow applies an action's needs as IAM does on AWS, so that a missing grant
// fails on any machine and in any test.
func (e Env) narrow(a *api.Action) Env {
	g := granted{action: a, env: e}
	e.Store, e.Keys, e.Workflow, e.Events = g, g, g, g
	e.Vault = vault.New(g, e.Now)
	e.connections = connection.NewBook(g, e.Vault, e.Now)
	e.Log = e.Log.With("action", a.Name)
	if !a.Needs.Has(api.Sign) {
		e.Signer = nil
	}
	if !a.Needs.Has(api.Export) {
		e.Archive = nil
	}
	if !a.Needs.Has(api.Egress) {
		e.Egress = nil
	}
	if !a.Needs.Has(api.CallAPI) {
		e.API = nil
	}
	return e
}

// granted passes on what the action declares, and fails the rest.
type granted struct {
	action *api.Action
	env    Env
}

func (g granted) check(need api.Need, what string) error {
	if need == 0 || !g.action.Needs.Has(need) {
		return fmt.Errorf("%s does not declare the need to %s", g.action.Name, what)
	}
	return nil
}

func (g granted) read(t store.Table) error {
	switch t {
	case store.Secrets:
		return g.check(api.ReadSecrets, "read the secrets table")
	case store.Audit:
		return g.check(api.ReadAudit, "read the audit table")
	default:
		return g.check(api.ReadMain, "read the main table")
	}
}

func (g granted) write(t store.Table) error {
	switch t {
	case store.Secrets:
		return g.check(api.WriteSecrets, "write the secrets table")
	case store.Audit:
		return g.check(0, "change or delete audit rows, which no action may")
	default:
		return g.check(api.WriteMain, "write the main table")
	}
}

func (g granted) Get(ctx context.Context, key store.Key) (store.Item, error) {
	if err := g.read(key.Table); err != nil {
		return store.Item{}, err
	}
	return g.env.Store.Get(ctx, key)
}

func (g granted) BatchGet(ctx context.Context, keys []store.Key) ([]store.Item, error) {
	for _, key := range keys {
		if err := g.read(key.Table); err != nil {
			return nil, err
		}
	}
	return g.env.Store.BatchGet(ctx, keys)
}

func (g granted) Put(ctx context.Context, it store.Item, cond store.Cond) error {
	var err error
	if it.Table == store.Audit && cond == store.IfAbsent {
		err = g.check(api.WriteAudit, "add audit rows")
	} else {
		err = g.write(it.Table)
	}
	if err != nil {
		return err
	}
	return g.env.Store.Put(ctx, it, cond)
}

func (g granted) Delete(ctx context.Context, key store.Key, cond store.Cond) error {
	if err := g.write(key.Table); err != nil {
		return err
	}
	return g.env.Store.Delete(ctx, key, cond)
}

func (g granted) BatchWrite(ctx context.Context, puts []store.Item, deletes []store.Key) error {
	for _, it := range puts {
		if err := g.write(it.Table); err != nil {
			return err
		}
	}
	for _, key := range deletes {
		if err := g.write(key.Table); err != nil {
			return err
		}
	}
	return g.env.Store.BatchWrite(ctx, puts, deletes)
}

func (g granted) Query(ctx context.Context, q store.Query) (store.Page, error) {
	if err := g.read(q.Table); err != nil {
		return store.Page{}, err
	}
	return g.env.Store.Query(ctx, q)
}

func (g granted) Admit(ctx context.Context, a store.Admission) (store.Verdict, error) {
	if err := g.write(a.Key.Table); err != nil {
		return store.Verdict{}, err
	}
	return g.env.Store.Admit(ctx, a)
}

func (g granted) Usage(ctx context.Context, a store.Admission) ([]int, error) {
	if err := g.read(a.Key.Table); err != nil {
		return nil, err
	}
	return g.env.Store.Usage(ctx, a)
}

func (g granted) Generate(ctx context.Context, workspace string) (vault.DataKey, error) {
	if err := g.check(api.Seal, "seal"); err != nil {
		return vault.DataKey{}, err
	}
	return g.env.Keys.Generate(ctx, workspace)
}

func (g granted) Unwrap(ctx context.Context, workspace string, wrapped []byte) ([]byte, error) {
	if err := g.check(api.Unseal, "unseal"); err != nil {
		return nil, err
	}
	return g.env.Keys.Unwrap(ctx, workspace, wrapped)
}

func (g granted) Start(ctx context.Context, name string, e api.Execution) error {
	if err := g.check(api.StartWorkflow, "start the workflow"); err != nil {
		return err
	}
	return g.env.Workflow.Start(ctx, name, e)
}

func (g granted) Wake(ctx context.Context, taskToken string) error {
	if err := g.check(api.WakeWorkflow, "wake the workflow"); err != nil {
		return err
	}
	return g.env.Workflow.Wake(ctx, taskToken)
}

func (g granted) Publish(ctx context.Context, e events.Event) error {
	if err := g.check(api.Publish, "publish events"); err != nil {
		return err
	}
	return g.env.Events.Publish(ctx, e)
}
