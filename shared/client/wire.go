package client

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// Encode returns a request's JSON, for a Transport.
func Encode(in any) ([]byte, error) {
	payload, err := json.Marshal(in, jsontext.PreserveRawStrings(true))
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "The input is not valid JSON: %v.", err)
	}
	if len(payload) > api.MaxPayloadBytes {
		return nil, api.Errorf(api.CodeTooLarge, "The input is over the limit of %d MiB.", api.MaxPayloadBytes>>20)
	}
	return payload, nil
}

// asSent admits whatever an app put in its result. Unknown fields are ignored
// too, so that an old client can read a newer Liaison.
var asSent = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode fills out from a reply's JSON, and returns what Transport.Exchange should.
func Decode(payload []byte, out any) error {
	var failure api.ErrorReply
	err := json.Unmarshal(payload, out, asSent)
	if call, ok := out.(*api.CallReply); ok {
		failure.Error = call.Error // spares a second pass over a large result
		if err != nil {
			*call = api.CallReply{}
		}
	} else if err == nil {
		err = json.Unmarshal(payload, &failure, asSent)
	}
	switch {
	case err != nil:
		return &Fault{Sent: true, Err: fmt.Errorf("the reply is not Liaison's: %w", err)}
	case failure.Error != nil:
		return failure.Error
	}
	return nil
}
