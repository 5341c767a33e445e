//go:build interop

package stack_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/infra/lambdatest"
	"github.com/liaison/liaison/shared/runtime/wiring"
)

// rig is the template, deployed on this machine. moto holds its data and runs
// its state machine. The rig itself stands in for Lambda, API Gateway and IAM,
// and takes every name, route, variable and grant from the template.
type rig struct {
	t *testing.T
	*template
	moto                    string
	lambda, gateway, checks *httptest.Server
	// apps serves each test's apps, under one origin that the functions trust.
	apps     *httptest.Server
	appPaths *http.ServeMux
	binaries string
	log      *os.File

	functions map[string]function
	// principals holds each identity's rights, by its access key id.
	principals map[string]policy

	exporter exporter
	// oneAtATime makes moto's DynamoDB atomic, as the real one is.
	oneAtATime sync.Mutex
	// shortenWaits makes new executions wait two seconds for a decision, not a day.
	shortenWaits atomic.Bool

	mu         sync.Mutex
	idle       map[string][]*lambdatest.Environment
	intercepts map[string]intercept
	requests   []request
}

// The access key ids of callers that are not functions. moto's engine fixes its own.
const hostKey, chiefKey, machineKey = "host", "chief", "ak"

func deploy(t *testing.T) *rig {
	t.Helper()
	r := &rig{
		t: t, template: standard(t), appPaths: http.NewServeMux(),
		binaries: must(lambdatest.Build(t.Context(), "./functions/...", "./infra/liaison")),
		log:      must(os.Create(filepath.Join(t.TempDir(), "log"))),
		idle:     map[string][]*lambdatest.Environment{}, intercepts: map[string]intercept{},
	}
	t.Cleanup(r.stop)
	r.apps, r.checks = r.serve(r.appPaths), r.serve(http.HandlerFunc(r.checkAndForward))
	r.lambda, r.gateway = r.serve(r.invokeAPI()), r.serve(r.httpAPI())
	r.known["API.ApiEndpoint"] = r.gateway.URL

	r.moto = interop.Moto(t, "MOTO_PORT="+must(url.Parse(r.lambda.URL)).Port())
	r.post("/moto-api/config", http.Header{"Content-Type": {"application/json"}}, `{"stepfunctions":{"execute_state_machine":true}}`)
	r.createStack()

	r.functions = r.template.functions()
	r.principals = map[string]policy{hostKey: r.managedPolicy("HostPolicy"), chiefKey: r.managedPolicy("ChiefPolicy")}
	for name, f := range r.functions {
		r.principals[name] = r.role(f.Role)
	}
	for _, machine := range resources[struct{ RoleArn string }](r.template, "AWS::StepFunctions::StateMachine") {
		r.principals[machineKey] = r.role(machine.RoleArn)
	}
	return r
}

func (r *rig) serve(h http.Handler) *httptest.Server {
	server := httptest.NewServer(h)
	r.t.Cleanup(server.Close)
	return server
}

func (r *rig) stop() {
	for _, environments := range r.idle {
		for _, e := range environments {
			e.Close()
		}
	}
	for line := range strings.Lines(r.logged()) {
		if r.t.Failed() && !strings.Contains(line, `"level":"INFO"`) {
			r.t.Log(line)
		}
	}
	check(r.log.Close())
}

// logged returns all that the functions have written so far.
func (r *rig) logged() string { return string(must(os.ReadFile(r.log.Name()))) }

// inMoto lists what moto creates from the template.
var inMoto = []string{"AWS::DynamoDB::Table", "AWS::KMS::Key", "AWS::Events::EventBus", "AWS::StepFunctions::StateMachine", "AWS::S3::Bucket"}

// createStack hands those resources to moto's CloudFormation, and learns the
// names that it gave them.
func (r *rig) createStack() {
	part := map[string]resource{}
	for name, res := range r.Resources {
		if slices.Contains(inMoto, res.Type) {
			part[name] = resource{Type: res.Type, Properties: resolved[jsontext.Value](r.template, res.Properties)}
		}
	}
	body := must(json.Marshal(struct{ Resources map[string]resource }{part}))
	// moto wants a role's ARN to look like one, though it never uses the role.
	body = regexp.MustCompile(`\$\{(\w+Role\w*)\.Arn\}`).ReplaceAll(body, []byte("arn:aws:iam::"+account+":role/$1"))
	r.cloudFormation(url.Values{"Action": {"CreateStack"}, "TemplateBody": {string(body)}})

	var made struct {
		Resources []struct {
			Logical  string `xml:"LogicalResourceId"`
			Physical string `xml:"PhysicalResourceId"`
		} `xml:"ListStackResourcesResult>StackResourceSummaries>member"`
	}
	check(xml.Unmarshal(r.cloudFormation(url.Values{"Action": {"ListStackResources"}}), &made))
	for _, m := range made.Resources {
		name, arn := m.Physical, m.Physical
		switch part[m.Logical].Type {
		case "AWS::DynamoDB::Table":
			arn = tableARN(name)
		case "AWS::KMS::Key":
			arn = fmt.Sprintf("arn:aws:kms:%s:%s:key/%s", region, account, name)
		case "AWS::Events::EventBus":
			name = decode[struct{ Name string }](part[m.Logical].Properties).Name
			arn = busARN(name)
		case "AWS::S3::Bucket":
			arn = "arn:aws:s3:::" + name
		}
		r.known[m.Logical], r.known[m.Logical+".Arn"] = name, arn
	}
}

func busARN(name string) string {
	return "arn:aws:events:" + region + ":" + account + ":event-bus/" + name
}

func (r *rig) cloudFormation(form url.Values) []byte {
	form.Set("StackName", r.prefix)
	form.Set("Version", "2010-05-15")
	return r.post("/", http.Header{
		"Content-Type": {"application/x-www-form-urlencoded"},
		// moto reads the service and the region from here, and checks no signature.
		"Authorization": {"AWS4-HMAC-SHA256 Credential=operator/20270101/" + region + "/cloudformation/aws4_request"},
	}, form.Encode())
}

func (r *rig) post(path string, header http.Header, body string) []byte {
	req := must(http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.moto+path, strings.NewReader(body)))
	req.Header = header
	res := must(http.DefaultClient.Do(req)) //nolint:bodyclose // on the next line
	defer res.Body.Close()
	reply := must(io.ReadAll(res.Body))
	if res.StatusCode >= http.StatusBadRequest {
		r.t.Fatalf("moto: %s\n%s", res.Status, reply)
	}
	return bytes.TrimSpace(reply)
}

// environment is what Lambda would give an action's function. Its access key id
// is the action's name, which is how its requests are told apart.
func (r *rig) environment(action string) []string {
	env := []string{
		"AWS_REGION=" + region, "AWS_ACCESS_KEY_ID=" + action, "AWS_SECRET_ACCESS_KEY=secret", "AWS_ENDPOINT_URL=" + r.checks.URL,
		wiring.TrustOrigins + "=" + r.apps.URL + " " + r.gateway.URL,
	}
	for name, value := range r.functions[action].Environment.Variables {
		env = append(env, name+"="+value)
	}
	return env
}

// eventually waits for something that happens in the background.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
