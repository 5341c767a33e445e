package mcptest

import (
	"fmt"
	"io"
	"net/http"
)

// Exchange is one request, and the ways to answer it.
type Exchange struct {
	Request
	http.ResponseWriter
	HTTP   *http.Request
	stream chan string // the session's, on SSE
}

// Response is the JSON-RPC message that answers the request with result.
func (x *Exchange) Response(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, x.ID, result)
}

// Result answers with result, which is sent byte for byte.
func (x *Exchange) Result(result string) {
	if x.stream != nil {
		x.stream <- x.Response(result)
		x.WriteHeader(http.StatusAccepted)
		return
	}
	x.Send(http.StatusOK, "application/json", x.Response(result))
}

// Fail answers with a JSON-RPC error.
func (x *Exchange) Fail(status, code int, message string) {
	id := x.ID
	if id == nil {
		id = []byte("null")
	}
	x.Send(status, "application/json", fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message))
}

// Send answers with any body.
func (x *Exchange) Send(status int, contentType, body string) {
	x.ResponseWriter.Header().Set("Content-Type", contentType)
	x.WriteHeader(status)
	_, _ = io.WriteString(x, body)
}

// Event sends the lines of one server-sent event at once, and reports whether
// the client is still there.
func (x *Exchange) Event(lines string) bool {
	x.ResponseWriter.Header().Set("Content-Type", "text/event-stream")
	_, err := io.WriteString(x, lines+"\n\n")
	return err == nil && http.NewResponseController(x.ResponseWriter).Flush() == nil && x.HTTP.Context().Err() == nil
}

// Hang says nothing more until the client gives up.
func (x *Exchange) Hang() { <-x.HTTP.Context().Done() }

// Drop cuts the connection.
func (*Exchange) Drop() { panic(http.ErrAbortHandler) }
