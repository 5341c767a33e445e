package action

import (
	"bytes"
	"context"
	"net/http"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// reply is an answer in the form that both HTTP and Invoke send.
type reply struct {
	status      int
	body        []byte
	retryAfterS int
}

// passThrough leaves an app's JSON as it came. Liaison has no business failing
// a call that ran because its result repeats a key.
var passThrough = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

const leftOut = " The app's answer was too large to return, so it is left out."

func (h *Handler) repliesWithStatus() bool { return h.Action.Out == reflect.TypeFor[api.CallReply]() }

// Refused is the reply to a call that was stopped before anything was sent.
func Refused(err error) api.CallReply {
	e := api.AsError(err)
	return api.CallReply{Status: api.Refused, Message: "Refused, and nothing was sent. " + e.Message, Error: e}
}

func (h *Handler) encode(ctx context.Context, out any, err error) reply {
	switch {
	case err != nil && h.repliesWithStatus():
		out = Refused(err)
	case err != nil:
		out = api.ErrorReply{Error: api.AsError(err)}
	}
	body, err := json.Marshal(out, passThrough)
	if err == nil && fits(body) {
		return withStatus(out, body)
	}
	// What became of a call matters more than its result.
	switch v := out.(type) {
	case api.CallReply:
		v.Outside, v.Message = nil, v.Message+leftOut
		out = v
	case api.GetApprovalReply:
		v.Outside, v.Message = nil, v.Message+leftOut
		out = v
	default:
		if err == nil {
			err = api.Errorf(api.CodeTooLarge, "The reply is over the limit of 6 MB. Ask for a smaller page.")
		} else {
			h.env.Fault(ctx, err)
		}
		out = api.ErrorReply{Error: api.AsError(err)}
	}
	body, _ = json.Marshal(out, passThrough) // nothing raw is left that could fail
	return withStatus(out, body)
}

// fits reports whether Lambda can return body, even inside a JSON string.
func fits(body []byte) bool {
	const room = api.MaxPayloadBytes - 4<<10
	return len(body) <= room/2 || len(body)+bytes.Count(body, []byte(`"`))+bytes.Count(body, []byte(`\`)) <= room
}

func withStatus(out any, body []byte) reply {
	var failure *api.Error
	switch v := out.(type) {
	case api.ErrorReply:
		failure = v.Error
	case api.CallReply:
		switch v.Status {
		case api.Unknown:
			// Whatever the cause, never a status that invites a blind retry.
			return reply{status: http.StatusFailedDependency, body: body}
		case api.Refused, api.NotSent:
			failure = v.Error
		default:
		}
	}
	if failure == nil {
		return reply{status: http.StatusOK, body: body}
	}
	return reply{status: failure.Code.HTTPStatus(), body: body, retryAfterS: failure.RetryAfterS}
}
