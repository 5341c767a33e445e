package mcpclient

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/liaison/liaison/shared/leaves/egress"
)

// drainTime is how long the end of a stream is awaited after its answer. Seeing
// it saves the next call a new connection.
const drainTime = 5 * time.Millisecond

var byteOrderMark = []byte("\ufeff")

// sieve is an event stream as the transport gets it: with every event's id and
// retry time, which it needs to resume, but only the messages that it must act
// on. Given the stream itself, mcp-go takes any response for the answer, leaks
// a goroutine on a third one, and starts one for each request without limit.
type sieve struct {
	io.Closer
	tap   *tap
	req   *http.Request
	lines *bufio.Reader
	out   bytes.Buffer
	over  bool
}

// event is one server-sent event.
type event struct {
	name, data []byte
	cursor     []byte // its id and retry lines, as they came
}

func newSieve(t *tap, req *http.Request, body io.ReadCloser) *sieve {
	return &sieve{Closer: body, tap: t, req: req, lines: bufio.NewReader(metered{body, t})}
}

func (s *sieve) Read(p []byte) (int, error) {
	for s.out.Len() == 0 && !s.over {
		e, err := readEvent(s.lines)
		if err == nil || errors.Is(err, io.EOF) {
			s.pass(e)
		}
		if err != nil {
			s.end(err)
		}
	}
	// A cut stream ends in io.EOF too, as mcp-go resumes only after that.
	return s.out.Read(p)
}

func (s *sieve) end(err error) {
	s.over = true
	if !errors.Is(err, io.EOF) {
		_ = s.tap.cut(err)
	}
	if s.tap.sse && s.req.Context().Err() == nil {
		_ = s.tap.halt(s.tap.ended) // the session was this stream, and mcp-go would wait on
	}
}

func (s *sieve) pass(e event) {
	s.out.Write(e.cursor)
	if data := s.keep(e); data != "" {
		s.out.WriteString("event: " + string(e.name) + "\ndata: " + data + "\n")
	}
	if s.out.Len() > 0 {
		s.out.WriteByte('\n')
	}
}

// keep returns what the transport should see as the event's data, if anything.
func (s *sieve) keep(e event) string {
	if string(e.name) == "endpoint" {
		return s.endpoint(string(bytes.TrimSpace(e.data)))
	}
	var m message
	switch {
	case len(e.data) == 0 || !decode(e.data, &m):
		return ""
	case m.Method != "" && !absent(m.ID) && !s.tap.sse:
		return s.tap.hear(&m)
	case !m.isResponse():
		return ""
	}
	standIn := s.tap.offer(&m)
	if standIn != "" && !s.tap.sse {
		s.drain()
	}
	return standIn
}

// endpoint checks where an SSE server wants its messages posted.
func (s *sieve) endpoint(address string) string {
	to, err := s.req.URL.Parse(address)
	switch {
	case !s.tap.sse, err != nil:
		// Some SSE servers open their stream for a POST as well.
		_ = s.tap.halt(problem(NotMCP))
	case !egress.SameOrigin(to, s.req.URL):
		_ = s.tap.halt(problem(Elsewhere))
	default:
		return address
	}
	return ""
}

func (s *sieve) drain() {
	s.over = true
	if s.req.Method == http.MethodPost {
		impatient := time.AfterFunc(drainTime, s.tap.close)
		_, _ = s.lines.Discard(egress.DefaultMaxBytes)
		impatient.Stop()
	}
}

// readEvent reads up to a blank line. With io.EOF it returns what came before,
// since some servers leave the last event unterminated; its cursor is dropped,
// so that a resumed stream starts again from the last whole event.
func readEvent(lines *bufio.Reader) (event, error) {
	var e event
	for {
		line, err := lines.ReadBytes('\n')
		line = bytes.TrimPrefix(bytes.TrimRight(line, "\r\n"), byteOrderMark)
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = value
		case "data":
			if e.data == nil {
				e.data = value
			} else {
				e.data = append(append(e.data, '\n'), value...)
			}
		case "id", "retry":
			e.cursor = append(append(e.cursor, line...), '\n')
		}
		if err != nil {
			e.cursor = nil
		}
		if err != nil || len(line) == 0 {
			if len(e.name) == 0 {
				e.name = []byte("message")
			}
			return e, err
		}
	}
}
