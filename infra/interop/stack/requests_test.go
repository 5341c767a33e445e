//go:build interop

package stack_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// request is one thing that a function asked of AWS, in IAM's terms.
type request struct {
	caller, action, resource string
	allowed                  bool
	body                     []byte
}

// signedBy returns the access key id and the service of a signed request.
func signedBy(req *http.Request) (key, service string) {
	_, credential, _ := strings.Cut(req.Header.Get("Authorization"), "Credential=")
	if scope := strings.Split(credential, "/"); len(scope) > 3 {
		return scope[0], scope[3]
	}
	return "", ""
}

func deny(w http.ResponseWriter, caller, action, resource string) {
	w.Header().Set("X-Amzn-Errortype", "AccessDeniedException")
	message := fmt.Sprintf("%s is not authorized to perform: %s on resource: %s", caller, action, resource)
	http.Error(w, fmt.Sprintf(`{"__type":"AccessDeniedException","Message":%q}`, message), http.StatusForbidden)
}

var dayLongWait = regexp.MustCompile(`(timeout_s\\":)86\d{3}\b`)

// checkAndForward is the functions' only way to moto. It records each request,
// and refuses one that the function's role in the template does not allow.
func (r *rig) checkAndForward(w http.ResponseWriter, req *http.Request) {
	body := must(io.ReadAll(req.Body))
	caller, service := signedBy(req)
	action, resources := r.inIAMTerms(service, req, body)
	for _, resource := range resources {
		allowed := r.principals[caller].allows(action, resource)
		r.mu.Lock()
		r.requests = append(r.requests, request{caller, action, resource, allowed, body})
		r.mu.Unlock()
		if !allowed {
			deny(w, caller, action, resource)
			return
		}
	}
	if reply := r.exporter.answer(r, action, body); reply != nil {
		w.Header().Set("Content-Type", "application/x-amz-json-1.0")
		_, _ = w.Write(reply)
		return
	}
	if service == "dynamodb" {
		r.oneAtATime.Lock()
		defer r.oneAtATime.Unlock()
	}
	if r.shortenWaits.Load() {
		body = dayLongWait.ReplaceAll(body, []byte("${1}2"))
	}
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	httputil.NewSingleHostReverseProxy(must(url.Parse(r.moto))).ServeHTTP(w, req)
}

// inIAMTerms names a request's action and resources. One that it cannot read is
// on "*", which no role allows.
func (r *rig) inIAMTerms(service string, req *http.Request, body []byte) (action string, resources []string) {
	if service == "s3" {
		bucket, key, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
		if key == "" {
			return "s3:ListBucket", []string{"arn:aws:s3:::" + bucket}
		}
		verb := map[string]string{http.MethodGet: "Get", http.MethodHead: "Get", http.MethodPut: "Put"}[req.Method]
		return "s3:" + verb + "Object", []string{"arn:aws:s3:::" + bucket + "/" + key}
	}
	_, operation, _ := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	in := decode[struct {
		TableName, TableArn, ExportArn, KeyID, StateMachineArn, TaskToken string
		RequestItems                                                      map[string]jsontext.Value
		Entries                                                           []struct{ EventBusName string }
	}](body)
	for table := range in.RequestItems {
		resources = append(resources, tableARN(table))
	}
	for _, entry := range in.Entries {
		resources = append(resources, busARN(entry.EventBusName))
	}
	switch {
	case in.TableName != "":
		resources = []string{tableARN(strings.TrimPrefix(in.TableName, tableARN("")))}
	case in.TaskToken != "":
		resources = []string{r.output("StateMachine")}
	case resources == nil:
		resources = []string{cmp.Or(in.TableArn, in.ExportArn, in.KeyID, in.StateMachineArn, "*")}
	}
	return service + ":" + operation, resources
}

func (r *rig) recorded() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}
