package mcpclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/leaves/egress"
)

const (
	maxListBytes = 16 << 20
	// maxErrorText is how much is kept of an HTTP error that is not JSON-RPC.
	maxErrorText = 4 << 10
)

// errHalted is all that the transport learns of a failure. The tap keeps the facts.
var errHalted = errors.New("mcpclient: halted")

// tap sits between an mcp-go transport and the guarded HTTP client, and sees
// what the transport would lose or get wrong: whether a request left, the status
// and headers of a refusal, the total size of a stream, whether a response bears
// the right id, and its exact bytes. It keeps the answer, and hands the
// transport an empty stand-in.
type tap struct {
	ctx       context.Context
	close     context.CancelFunc
	next      http.RoundTripper
	sse, once bool
	tooLarge  Problem
	listening chan struct{} // receives once a GET has its reply

	mu     sync.Mutex // the transport reads streams on goroutines of its own
	budget int64      // bytes that may still come back
	asked  questions
	exchange
}

// exchange is what has been seen of the request in progress.
type exchange struct {
	id      string // as it is written in JSON
	due     bool   // the next POST is the request itself
	answer  *message
	failure Error
	halted  bool
	strays  bool          // responses with other ids came
	broke   *egress.Error // a stream was cut, which matters if it is not resumed
}

func newTap(ctx context.Context, guard *egress.Guard, sse bool, how wiring) *tap {
	t := &tap{sse: sse, once: how.once, budget: egress.DefaultMaxBytes, tooLarge: TooLarge, asked: questions{answers: how.answers}}
	if how.list {
		t.budget, t.tooLarge = maxListBytes, ListTooLarge
	}
	if how.listen {
		t.listening = make(chan struct{}, 1)
	}
	t.ctx, t.close = context.WithCancel(ctx)
	t.next = guard.Client(egress.Policy{Once: how.once, MaxBytes: t.budget}).Transport
	return t
}

// expect begins an exchange. A halted tap stays halted.
func (t *tap) expect(id int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.halted {
		t.answer, t.failure.Sent = nil, false
		return
	}
	t.exchange = exchange{id: strconv.FormatInt(id, 10), due: true}
}

// halt records the first reason why there will be no answer, and ends the wire.
func (t *tap) halt(record func(*Error)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.haltLocked(record)
	return errHalted
}

func (t *tap) haltLocked(record func(*Error)) {
	if !t.halted {
		t.halted = true
		record(&t.failure)
		t.close()
	}
}

func problem(p Problem) func(*Error) { return func(e *Error) { e.Problem = p } }

// outcome is the result of the exchange, once the transport has returned.
func (t *tap) outcome(ctx context.Context) (jsontext.Value, *Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answer != nil && absent(t.answer.Error) {
		return t.answer.Result, nil
	}
	failure := t.failure
	switch {
	case t.answer != nil:
		failure = Error{Sent: true, Status: cmp.Or(failure.Status, http.StatusOK), Header: failure.Header}
		failure.said(t.answer.Error)
	case t.halted:
	case ctx.Err() != nil:
		failure.Network = egress.Explain(ctx.Err())
	default:
		t.ended(&failure)
	}
	return nil, &failure
}

// ended explains a reply that is over and held no answer.
func (t *tap) ended(e *Error) {
	switch {
	case t.broke != nil:
		e.Network = t.broke
	case t.strays:
		e.Problem = WrongID
	default:
		e.Problem = NoAnswer
	}
}

func (e *Error) said(rpcError jsontext.Value) {
	var head struct {
		Code float64 `json:"code"`
	}
	decode(rpcError, &head) // some apps send a bare string, which has no code
	e.code = int(head.Code)
	e.Said, _ = readStrict(rpcError, new(jsontext.Value))
}

// RoundTrip watches the request in progress, and the opening of an SSE session.
// Others (notifications, replies to the app, resumptions) fail quietly.
func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	t.mu.Lock()
	watched := t.due && req.Method == http.MethodPost || t.sse && req.Method == http.MethodGet
	if watched {
		t.due, t.failure.Sent = false, true
	}
	t.mu.Unlock()
	if req.Method == http.MethodDelete {
		req = req.WithContext(t.ctx) // mcp-go gives it five seconds of its own
	}

	resp, err := t.next.RoundTrip(req)
	if req.Method == http.MethodGet {
		select {
		case t.listening <- struct{}{}:
		default:
		}
	}
	switch {
	case err != nil && watched:
		return nil, t.unreachable(egress.Explain(err))
	case err != nil:
		return nil, errHalted
	case watched:
		return t.watch(req, resp)
	case req.Method == http.MethodGet && isStream(resp):
		resp.Body = newSieve(t, req, resp.Body)
	case resp.StatusCode/100 == 3:
		_ = resp.Body.Close()
		return nil, errHalted
	}
	return resp, nil
}

// unreachable records a request that got no reply. It does not halt, so that an
// SSE session survives a timeout for long enough to cancel the request.
func (t *tap) unreachable(err *egress.Error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.broke, t.failure.Sent = err, err.MayHaveLeft
	return errHalted
}

func mediaIs(resp *http.Response, media string) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), media)
}

func isStream(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && mediaIs(resp, "text/event-stream")
}

// watch reads the reply to the request in progress.
func (t *tap) watch(req *http.Request, resp *http.Response) (*http.Response, error) {
	t.mu.Lock()
	t.failure.Status, t.failure.Header = resp.StatusCode, resp.Header
	t.mu.Unlock()
	if isStream(resp) {
		resp.Body = newSieve(t, req, resp.Body)
		return resp, nil
	}
	// Reading to the end lets the connection be used again.
	body, err := t.readAll(resp)
	if resp.StatusCode/100 != 2 {
		return nil, t.halt(func(e *Error) { e.refusal(resp, body) })
	}
	if err != nil {
		return nil, t.cut(err)
	}
	standIn := ""
	// On SSE a POST is only acknowledged, and its answer comes on the stream.
	if !t.sse || req.Method != http.MethodPost {
		var m message
		switch {
		case len(body) == 0:
			return nil, t.halt(problem(NoAnswer))
		case !decode(bytes.TrimPrefix(body, byteOrderMark), &m) || !m.isResponse():
			return nil, t.halt(problem(notJSONRPC(resp)))
		case absent(m.ID) && !absent(m.Error):
			return nil, t.halt(func(e *Error) { e.said(m.Error) })
		}
		if standIn = t.offer(&m); standIn == "" {
			return nil, t.halt(problem(WrongID))
		}
	}
	resp.StatusCode, resp.Body = http.StatusOK, io.NopCloser(strings.NewReader(standIn))
	resp.Header.Set("Content-Type", "application/json")
	return resp, nil
}

func notJSONRPC(resp *http.Response) Problem {
	if mediaIs(resp, "text/html") {
		return WebPage
	}
	return NotMCP
}

// refusal keeps what an HTTP error's body says, unless it is a page for browsers.
func (e *Error) refusal(resp *http.Response, body []byte) {
	var m message
	if decode(body, &m) && m.Error.Kind() == '{' {
		e.said(m.Error)
	} else if len(body) > 0 && len(body) <= maxErrorText && !mediaIs(resp, "text/html") {
		// A longer one is dropped, not cut: half of a secret escapes scrubbing.
		e.Said, _ = jsontext.AppendQuote(nil, body) // invalid UTF-8 becomes U+FFFD
	}
}

func (t *tap) readAll(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	if resp.ContentLength < 0 || resp.ContentLength > egress.DefaultMaxBytes {
		return io.ReadAll(metered{resp.Body, t})
	}
	body := make([]byte, resp.ContentLength)
	_, err := io.ReadFull(metered{resp.Body, t}, body)
	if err == nil && t.overdrawn(0) {
		err = errOverdrawn // ReadFull drops an error that comes with the last bytes
	}
	return body, err
}

// offer keeps m if it answers the request in progress, and returns its stand-in.
func (t *tap) offer(m *message) (standIn string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if string(m.ID) != t.id || t.answer != nil || t.halted {
		t.strays = true
		return ""
	}
	t.answer = m
	return `{"jsonrpc":"2.0","id":` + t.id + `,"result":{}}`
}

// cut records an error in reading a reply. One that is too large is final; one
// that broke off may be resumed.
func (t *tap) cut(err error) error {
	cause := egress.Explain(err)
	if errors.Is(err, errOverdrawn) || cause.Reason == egress.TooLarge {
		return t.halt(problem(t.tooLarge))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.broke = cause
	return errHalted
}

var errOverdrawn = errors.New("mcpclient: too many bytes")

func (t *tap) overdrawn(read int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.budget -= int64(read)
	return t.budget < 0
}

// metered counts against one budget all that a wire reads, since an app could
// spread a flood over many pages or resumed streams that are each under the cap.
type metered struct {
	body io.Reader
	tap  *tap
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	if m.tap.overdrawn(n) {
		return n, errOverdrawn
	}
	return n, err
}
