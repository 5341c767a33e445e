//go:build interop

// These tests prove the stack without an AWS account. They synthesize it, check
// the template, and then run the functions' real binaries on what moto creates
// from that template.
package stack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/shared/api"
)

// The account and region that moto uses.
const (
	account = "123456789012"
	region  = "us-east-1"
)

// scratch holds what several tests share: the CDK app and the default template.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "liaison-stack"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// must unwraps the result of a step that only a broken rig can fail.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func decode[T any](data []byte) T {
	var v T
	check(json.Unmarshal(data, &v, json.MatchCaseInsensitiveNames(true)))
	return v
}

// synth runs the CDK command as `make deploy` does, but offline, and returns
// its output. Placeholders stand in for the arm64 binaries.
func synth(t *testing.T, out string, settings ...string) (string, error) {
	t.Helper()
	app, code := filepath.Join(scratch, "app"), filepath.Join(scratch, "code")
	if _, err := os.Stat(app); err != nil {
		build := interop.Command(t, "go", "build", "-tags=cdk", "-ldflags=-s -w", "-o", app, "../../stack")
		if text, err := build.CombinedOutput(); err != nil {
			t.Fatalf("build the CDK app: %v\n%s", err, text)
		}
		for _, a := range api.Actions() {
			check(os.MkdirAll(filepath.Join(code, a.Name), 0o750))
			check(os.WriteFile(filepath.Join(code, a.Name, "bootstrap"), []byte(a.Name), 0o600))
		}
	}
	args := []string{"synth", "--quiet", "--no-notices", "--no-lookups", "--app", app, "--build", "true", "--output", out, "-c", "code=" + code}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	cmd := interop.Command(t, "cdk", args...)
	cmd.Dir = interop.Root()
	// The command asks STS for the account if it finds keys, so it gets none.
	cmd.Env = slices.DeleteFunc(cmd.Env, func(entry string) bool { return strings.Contains(entry, "ACCESS_KEY") })
	cmd.Env = append(cmd.Env, "CDK_HOME="+scratch)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

// synthesized returns the template for some settings, made once.
func synthesized(t *testing.T, prefix string, settings ...string) *template {
	t.Helper()
	dir := filepath.Join(scratch, "out-"+prefix)
	path := filepath.Join(dir, prefix+".template.json")
	if _, err := os.Stat(path); err != nil {
		if text, err := synth(t, dir, append(settings, "prefix="+prefix)...); err != nil {
			t.Fatalf("cdk synth: %v\n%s", err, text)
		}
	}
	tp := decode[*template](must(os.ReadFile(path)))
	tp.path, tp.prefix = path, prefix
	tp.known = map[string]string{"AWS::Partition": "aws", "AWS::Region": region, "AWS::AccountId": account, "AWS::URLSuffix": "amazonaws.com"}
	for id, f := range resources[function](tp, "AWS::Lambda::Function") {
		tp.known[id], tp.known[id+".Arn"] = f.FunctionName, lambdaARN(f.FunctionName)
	}
	return tp
}

func lambdaARN(name string) string {
	return fmt.Sprintf("arn:aws:lambda:%s:%s:function:%s", region, account, name)
}

type template struct {
	Resources map[string]resource
	Outputs   map[string]struct{ Value jsontext.Value }

	path, prefix string
	// known gives the value of a Ref by id, and of a GetAtt by "id.attribute".
	known map[string]string
}

type resource struct {
	Type           string
	Properties     jsontext.Value
	DeletionPolicy string `json:",omitzero"`
}

type function struct {
	FunctionName, Role, Runtime, Handler string
	Architectures                        []string
	Timeout, MemorySize                  int
	Environment                          struct{ Variables map[string]string }
}

// resolve replaces the intrinsic functions in v. A reference that is not known
// becomes "${id}" or "${id.attribute}".
func (tp *template) resolve(v any) any {
	lookUp := func(name string) string {
		if value, ok := tp.known[name]; ok {
			return value
		}
		return "${" + name + "}"
	}
	switch v := v.(type) {
	case []any:
		for i := range v {
			v[i] = tp.resolve(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = tp.resolve(v[key])
			switch key {
			case "Ref":
				return lookUp(v[key].(string))
			case "Fn::GetAtt":
				return lookUp(join(v[key], "."))
			case "Fn::Join":
				args := v[key].([]any)
				return join(args[1], args[0].(string))
			}
		}
	}
	return v
}

func join(list any, separator string) string {
	return strings.Join(decode[[]string](must(json.Marshal(list))), separator)
}

func resolved[T any](tp *template, raw jsontext.Value) T {
	return decode[T](must(json.Marshal(tp.resolve(decode[any](raw)))))
}

// resources returns the properties of each resource of a type, by logical id.
func resources[T any](tp *template, kind string) map[string]T {
	found := map[string]T{}
	for id, r := range tp.Resources {
		if r.Type == kind {
			found[id] = resolved[T](tp, r.Properties)
		}
	}
	return found
}

func (tp *template) output(name string) string { return resolved[string](tp, tp.Outputs[name].Value) }

// id returns the logical id in an unresolved reference.
func id(reference string) string {
	name, _, _ := strings.Cut(strings.Trim(reference, "${}"), ".")
	return name
}

// functions returns the functions by the name of their action.
func (tp *template) functions() map[string]function {
	found := map[string]function{}
	for _, f := range resources[function](tp, "AWS::Lambda::Function") {
		found[strings.TrimPrefix(f.FunctionName, tp.prefix+"-")] = f
	}
	return found
}

// routes returns the ARN of the function behind each route key.
func (tp *template) routes() map[string]string {
	integrations := resources[struct{ IntegrationURI string }](tp, "AWS::ApiGatewayV2::Integration")
	found := map[string]string{}
	for _, r := range resources[struct{ RouteKey, Target string }](tp, "AWS::ApiGatewayV2::Route") {
		found[r.RouteKey] = integrations[id(strings.TrimPrefix(r.Target, "integrations/"))].IntegrationURI
	}
	return found
}
