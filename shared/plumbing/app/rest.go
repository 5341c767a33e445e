package app

import (
	"context"

	"github.com/liaison/liaison/shared/api"
)

func (*Link) checkAPI(api.Step) error {
	return api.Errorf(api.CodeInvalid, "API connections cannot be called in this build.")
}

func (*Link) bindingAPI(api.Step) string { return "" }

func (l *Link) sendAPI(ctx context.Context, step api.Step, _ bool) Outcome {
	return l.unsent(ctx, l.checkAPI(step))
}
