package mcpserver

import (
	"context"
	"net/http"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/plumbing/action"
	"github.com/liaison/liaison/shared/records/access"
)

type visitKey struct{}

// visit is one request. It lets no answer out until the token is proven. A tool
// proves it in its own first read, which saves a round trip; for any other
// request that is done here, when the answer begins.
type visit struct {
	http.ResponseWriter
	*service
	request *http.Request
	token   string
	caller  access.Caller

	proven, begun bool
	refusal       error
}

// Exchange implements client.Transport.
func (v *visit) Exchange(ctx context.Context, a *api.Action, in, out any) error {
	err := v.handlers[a].Exchange(ctx, v.token, in, out)
	verdict := err
	if reply, ok := out.(*api.CallReply); ok && reply.Status == api.Refused {
		verdict = reply.Error
	}
	// Whatever else went wrong, nothing of the workspace is in a refusal to a stranger.
	v.proven = api.CodeOf(verdict) != api.CodeUnauthenticated
	return err
}

func (v *visit) WriteHeader(status int) {
	if v.begun {
		return
	}
	if v.begun = true; !v.proven {
		_, _, v.refusal = v.env.Directory().Identify(v.request.Context(), v.caller)
	}
	if v.refusal == nil {
		v.ResponseWriter.WriteHeader(status)
		return
	}
	if api.CodeOf(v.refusal) == api.CodeUnavailable {
		v.env.Fault(v.request.Context(), v.refusal)
	}
	action.WriteError(v.ResponseWriter, v.refusal)
}

func (v *visit) Write(body []byte) (int, error) {
	if v.WriteHeader(http.StatusOK); v.refusal != nil {
		return len(body), nil //nolint:nilerr // the refusal has been sent in its place
	}
	return v.ResponseWriter.Write(body)
}
