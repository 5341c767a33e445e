// Package limit keeps calls within the rate of a workspace and of a connection,
// exactly, however many functions run.
package limit

import (
	"context"
	"math"
	"time"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/leaves/store"
)

// everything names the workspace's own quota. No handle can spell it.
const everything = "*"

// Limiter admits calls.
type Limiter struct {
	Store store.Store
	Now   func() time.Time
}

func (l Limiter) admission(workspace string, handles ...string) store.Admission {
	quotas := append(make([]store.Quota, 0, 1+len(handles)), store.Quota{Name: everything, Limit: api.CallsPerWorkspace})
	for _, handle := range handles {
		quotas = append(quotas, store.Quota{Name: handle, Limit: api.CallsPerConnection})
	}
	return store.Admission{Key: store.In(store.Main, workspace, "limit"), Now: l.Now(), Window: api.RateWindow, Quotas: quotas}
}

// Admit counts one call against both limits or neither. A refusal is a
// rate_limited error that says when to retry.
func (l Limiter) Admit(ctx context.Context, workspace, handle string) error {
	verdict, err := l.Store.Admit(ctx, l.admission(workspace, handle))
	if err != nil || verdict.Admitted {
		return err
	}
	return refusal(verdict.Full, verdict.RetryAfter)
}

// Check refuses as Admit would, and counts nothing. It cannot tell when the
// next slot frees, so it gives the longest wait.
func (l Limiter) Check(ctx context.Context, workspace, handle string) error {
	a := l.admission(workspace, handle)
	used, err := l.Store.Usage(ctx, a)
	for i, n := range used {
		if n >= a.Quotas[i].Limit {
			return refusal(a.Quotas[i].Name, api.RateWindow)
		}
	}
	return err
}

func refusal(full string, wait time.Duration) error {
	seconds := max(1, int(math.Ceil(wait.Seconds())))
	what, calls := "connection", api.CallsPerConnection
	if full == everything {
		what, calls = "workspace", api.CallsPerWorkspace
	}
	err := api.Errorf(api.CodeRateLimited, "This %s has reached its limit of %d calls in 60 seconds. Try again in %d s.", what, calls, seconds)
	err.RetryAfterS = seconds
	return err
}

// Use returns the calls of the last minute, in all and for each handle.
func (l Limiter) Use(ctx context.Context, workspace string, handles []string) (api.Gauge, map[string]api.Gauge, error) {
	used, err := l.Store.Usage(ctx, l.admission(workspace, handles...))
	if err != nil {
		return api.Gauge{}, nil, err
	}
	each := make(map[string]api.Gauge, len(handles))
	for i, handle := range handles {
		each[handle] = api.Gauge{Used: used[i+1], Limit: api.CallsPerConnection}
	}
	return api.Gauge{Used: used[0], Limit: api.CallsPerWorkspace}, each, nil
}
