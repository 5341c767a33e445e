package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/shared/api"
)

// HTTP is the transport of the HTTP API.
type HTTP struct {
	// URL is Liaison's address, without /v1.
	URL string
	// Token names the workspace and the person.
	Token api.Secret
	// Client is http.DefaultClient if nil. Redirects are never followed.
	Client *http.Client
}

// Exchange implements Transport.
func (h HTTP) Exchange(ctx context.Context, action *api.Action, in, out any) error {
	request, err := h.request(ctx, action, in)
	if err != nil {
		return err
	}
	sender := *cmp.Or(h.Client, http.DefaultClient)
	sender.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := sender.Do(request)
	if err != nil {
		return &Fault{Sent: MayHaveRun(nil, err), Err: err}
	}
	defer response.Body.Close()
	payload, err := io.ReadAll(io.LimitReader(response.Body, api.MaxPayloadBytes))
	if err != nil {
		return &Fault{Sent: true, Err: err}
	}
	err = Decode(payload, out)
	if _, fault := errors.AsType[*Fault](err); response.StatusCode >= http.StatusMultipleChoices && (err == nil || fault) {
		return &Fault{Sent: MayHaveRun(response, nil), Err: fmt.Errorf("%s answered %s", request.URL.Host, response.Status)}
	}
	return err
}

func (h HTTP) request(ctx context.Context, action *api.Action, in any) (*http.Request, error) {
	if action.Path == "" {
		return nil, api.Errorf(api.CodeForbidden, "%s has no HTTP route. The host calls it by Lambda Invoke.", action.Name)
	}
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(h.URL), "/"))
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, api.Errorf(api.CodeInvalid, "Liaison's address must start with https://, or with http:// for a local server.")
	}
	input, err := Encode(in)
	if err != nil {
		return nil, err
	}
	target, body, err := route(action, input)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, action.Method, base.String()+target, bytes.NewReader(body))
	if err != nil {
		return nil, &Fault{Err: err}
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	token := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(string(h.Token)), "Bearer "))
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, api.Errorf(api.CodeUnauthenticated, "The token holds a space, a line break or another character that no token has.")
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return request, nil
}

// route spreads an input over the action's path, its query and its body.
func route(action *api.Action, input []byte) (target string, body []byte, err error) {
	inQuery := action.Method == http.MethodGet || action.Method == http.MethodDelete
	if !inQuery && !strings.Contains(action.Path, "{") {
		return action.Path, input, nil
	}
	var fields map[string]jsontext.Value
	if err := json.Unmarshal(input, &fields); err != nil {
		return "", nil, &Fault{Err: err}
	}
	segments := strings.Split(action.Path, "/")
	for i, segment := range segments {
		name := strings.Trim(segment, "{}")
		if name == segment {
			continue
		}
		switch value := text(fields[name]); {
		case value == "":
			return "", nil, api.Errorf(api.CodeInvalid, "The field %q is required.", name)
		case value == "." || value == ".." || strings.Contains(value, "/"):
			// These would lead to another route, and so to another action.
			return "", nil, api.Errorf(api.CodeNotFound, "There is nothing with that %s.", name)
		default:
			segments[i] = url.PathEscape(value)
		}
		delete(fields, name)
	}
	target = strings.Join(segments, "/")
	if !inQuery {
		body, err = Encode(fields)
		return target, body, err
	}
	query := url.Values{}
	for name, value := range fields {
		query.Set(name, text(value))
	}
	if len(query) > 0 {
		target += "?" + query.Encode()
	}
	return target, nil, nil
}

// text is a JSON string's content, or any other value as it is written.
func text(value jsontext.Value) string {
	if content, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(content)
	}
	return string(value)
}
