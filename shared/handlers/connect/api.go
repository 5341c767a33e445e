package connect

import (
	"context"

	"github.com/liaison/liaison/shared/api"
	"github.com/liaison/liaison/shared/records/connection"
)

// runAPI checks what only an API connection has, and puts it in t.creds and t.store.
func (t *trial) runAPI(_ context.Context, auth *api.APIAuth, settings api.APISettings) error {
	if auth != nil || settings.Docs != "" || len(settings.OpenAPI) > 0 {
		return api.Errorf(api.CodeInvalid, `This build does not take "auth", "docs" or "openapi".`)
	}
	return readHeaders(settings.Headers, &t.creds)
}

func (*Service) refreshAPI(context.Context, connection.Connection, string) (api.Differences, error) {
	return api.Differences{}, api.Errorf(api.CodeInvalid, "This API has no OpenAPI address to read again.")
}
