//go:build interop

package stack_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/infra/lambdatest"
)

// intercept stands between Lambda and a function, to delay or lose an invocation.
type intercept func(run func() lambdatest.Reply) lambdatest.Reply

const anyWorkspace = "*"

// intercept applies to an action's invocations in one workspace, or in any.
func (r *rig) intercept(action, workspace string, i intercept) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercepts[action+" "+workspace] = i
}

func functionError(kind string, err any) lambdatest.Reply {
	return lambdatest.Reply{Failed: true, Payload: fmt.Appendf(nil, `{"errorType":%q,"errorMessage":%q}`, kind, err)}
}

func (r *rig) invoke(action string, payload []byte) lambdatest.Reply {
	r.mu.Lock()
	i := r.intercepts[action+" "+decode[struct{ Workspace string }](payload).Workspace]
	if i == nil {
		i = r.intercepts[action+" "+anyWorkspace]
	}
	r.mu.Unlock()
	if i == nil {
		return r.run(action, payload)
	}
	return i(func() lambdatest.Reply { return r.run(action, payload) })
}

// run uses a warm process if one is idle, and otherwise starts one.
func (r *rig) run(action string, payload []byte) lambdatest.Reply {
	timeout := time.Duration(r.functions[action].Timeout) * time.Second
	var e *lambdatest.Environment
	r.mu.Lock()
	if idle := r.idle[action]; len(idle) > 0 {
		e, r.idle[action] = idle[0], idle[1:]
	}
	r.mu.Unlock()
	if e == nil {
		e = must(lambdatest.Start(filepath.Join(r.binaries, action), r.environment(action), timeout, r.log))
	}
	ctx, cancel := context.WithTimeout(r.t.Context(), timeout)
	defer cancel()
	reply, err := e.Invoke(ctx, payload)
	if err != nil {
		e.Close()
		return functionError("Runtime.ExitError", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle[action] = append(r.idle[action], e)
	return reply
}

// actionOf takes a function's name or ARN.
func (r *rig) actionOf(function string) string {
	return strings.TrimPrefix(strings.TrimPrefix(function, lambdaARN("")), r.prefix+"-")
}

// invokeAPI is Lambda's Invoke, for callers whose policy allows it.
func (r *rig) invokeAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /2015-03-31/functions/{name}/invocations", func(w http.ResponseWriter, req *http.Request) {
		name := req.PathValue("name")
		caller, _ := signedBy(req)
		if arn := lambdaARN(strings.TrimPrefix(name, lambdaARN(""))); !r.principals[caller].allows(invoke, arn) {
			deny(w, caller, invoke, arn)
			return
		}
		reply := r.invoke(r.actionOf(name), must(io.ReadAll(req.Body)))
		if reply.Failed {
			w.Header().Set("X-Amz-Function-Error", "Unhandled")
		}
		_, _ = w.Write(reply.Payload)
	})
	return mux
}

var pathParameter = regexp.MustCompile(`\{(\w+)`)

// httpAPI serves the template's routes, with events as AWS's own types write them.
func (r *rig) httpAPI() http.Handler {
	mux := http.NewServeMux()
	for key, arn := range r.routes() {
		pattern := strings.Replace(strings.TrimPrefix(key, "ANY "), "+}", "...}", 1)
		if strings.HasSuffix(pattern, "/") {
			pattern += "{$}"
		}
		mux.HandleFunc(pattern, func(w http.ResponseWriter, req *http.Request) {
			reply := r.invoke(r.actionOf(arn), must(json.Marshal(gatewayEvent(key, req))))
			if reply.Failed {
				http.Error(w, `{"message":"Internal Server Error"}`, http.StatusInternalServerError)
				return
			}
			writeGatewayReply(w, decode[events.APIGatewayV2HTTPResponse](reply.Payload))
		})
	}
	return mux
}

func gatewayEvent(routeKey string, req *http.Request) events.APIGatewayV2HTTPRequest {
	event := events.APIGatewayV2HTTPRequest{
		Version: "2.0", RouteKey: routeKey, RawPath: req.URL.Path, RawQueryString: req.URL.RawQuery,
		Headers: map[string]string{"host": req.Host}, PathParameters: map[string]string{}, Body: string(must(io.ReadAll(req.Body))),
	}
	event.RequestContext.HTTP.Method = req.Method
	if event.Body != "" && req.Header.Get("Content-Type") != "application/json" {
		event.Body, event.IsBase64Encoded = base64.StdEncoding.EncodeToString([]byte(event.Body)), true
	}
	for _, cookie := range req.Cookies() {
		event.Cookies = append(event.Cookies, cookie.String())
	}
	req.Header.Del("Cookie")
	for name, values := range req.Header {
		event.Headers[strings.ToLower(name)] = strings.Join(values, ",")
	}
	for _, match := range pathParameter.FindAllStringSubmatch(routeKey, -1) {
		event.PathParameters[match[1]] = req.PathValue(match[1])
	}
	return event
}

func writeGatewayReply(w http.ResponseWriter, reply events.APIGatewayV2HTTPResponse) {
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	w.Header()["Set-Cookie"] = reply.Cookies
	body := []byte(reply.Body)
	if reply.IsBase64Encoded {
		body = must(base64.StdEncoding.DecodeString(reply.Body))
	}
	w.WriteHeader(reply.StatusCode)
	_, _ = w.Write(body)
}
