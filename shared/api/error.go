package api

import (
	"errors"
	"fmt"
	"net/http"
)

// Code names why something was refused or failed. It is stable, and safe for
// logs, metrics and audit rows.
type Code string

// The error codes.
const (
	CodeInvalid          Code = "invalid_input"
	CodeInvalidArguments Code = "invalid_arguments"
	CodeUnauthenticated  Code = "unauthenticated"
	CodeForbidden        Code = "forbidden"
	CodePlanRequired     Code = "plan_required"
	CodeNotEnabled       Code = "not_enabled"
	CodeNotFound         Code = "not_found"
	CodeConflict         Code = "conflict"
	CodeTooLarge         Code = "too_large"
	CodeLimitReached     Code = "limit_reached"
	CodeRateLimited      Code = "rate_limited"
	CodeToolOff          Code = "tool_off"
	CodeNeedsSignIn      Code = "needs_sign_in"
	CodeDisconnected     Code = "disconnected"
	CodeAddressRefused   Code = "address_refused"
	CodeCredential       Code = "credential_refused" //nolint:gosec // a code, and no credential
	CodeUnreachable      Code = "app_unreachable"
	CodeTimeout          Code = "app_timeout"
	CodeAppError         Code = "app_error"
	CodeUnavailable      Code = "unavailable"
)

// HTTPStatus is the status that goes with the code. An app's fault is a 424,
// not a 5xx, because clients and proxies repeat those by themselves.
func (c Code) HTTPStatus() int {
	switch c {
	case CodeInvalid, CodeInvalidArguments, CodeAddressRefused, CodeCredential:
		return http.StatusBadRequest
	case CodeUnauthenticated:
		return http.StatusUnauthorized
	case CodeForbidden, CodePlanRequired, CodeNotEnabled, CodeToolOff:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeConflict, CodeLimitReached, CodeNeedsSignIn, CodeDisconnected:
		return http.StatusConflict
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeRateLimited:
		return http.StatusTooManyRequests
	case CodeUnreachable, CodeTimeout, CodeAppError:
		return http.StatusFailedDependency
	default:
		return http.StatusServiceUnavailable
	}
}

// Error is a refusal or a failure that the caller may see. Its message is in
// Liaison's own words: it holds no secret, argument value or text from an app.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// RetryAfterS is the seconds until a rate limit has room again.
	RetryAfterS int `json:"retry_after_s,omitzero"`
	// SignInURL is the console page where the person can sign in to the app.
	SignInURL string `json:"sign_in_url,omitzero"`
}

// ErrorReply is the body of every reply that is an error.
type ErrorReply struct {
	Error *Error `json:"error,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error that says what happened and what to do next.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err. Any other error is a fault of Liaison's
// own, whose text is for the log: the caller is told only to try again.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(CodeUnavailable, "Liaison could not finish this because of a fault of its own. Try again in a moment.")
}

// CodeOf returns the code of err, or "" if err is nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return AsError(err).Code
}
