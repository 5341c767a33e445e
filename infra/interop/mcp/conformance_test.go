//go:build interop

// Package mcp_test checks Liaison against the official conformance suite and real MCP servers.
package mcp_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/liaison/liaison/infra/interop"
	lt "github.com/liaison/liaison/infra/liaisontest"
)

// verdict is one scenario's checks.
type verdict struct {
	passed int
	failed []string
}

var timestamp = regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*$`)

// rehearse runs the scenario in which an app asks in the middle of a call, and
// returns what the person answered.
//
// Liaison leaves such a question open and has the call repeated with the answer.
// That passes the scenario's checks, but the suite adds a failure when its server
// closes on the open question. So a scored run has the answer in its first call.
func rehearse(t *testing.T) answered {
	const name = "elicitation-sep1034-client-defaults"
	known := answered{}
	if verdicts, output, _ := conform(t, known, "--scenario", name); verdicts[name].passed != 5 || len(known) != 1 {
		t.Fatalf("asked and then answered, it gave %+v:\n%s", verdicts, output)
	}
	return known
}

// conform runs the suite, and returns each scenario's verdict and the suite's output.
func conform(t *testing.T, known answered, args ...string) (map[string]verdict, string, error) {
	var pid atomic.Int64
	drivers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var s scenario
		if err := json.UnmarshalRead(r.Body, &s); err != nil {
			t.Error(err)
		}
		t.Run(s.Name, func(t *testing.T) {
			if err := drive(t, s, known, originsOf(t, int(pid.Load()))); err != nil {
				t.Log(err)
				http.Error(w, err.Error(), http.StatusConflict)
			}
		})
	}))
	defer drivers.Close()
	results := t.TempDir()
	suite := interop.Node(t, interop.Module(t, "@modelcontextprotocol/conformance/dist/index.js"),
		append([]string{"client", "--command", "node driver.mjs", "--timeout", "180000", "--output-dir", results}, args...)...)
	var output bytes.Buffer
	suite.Env, suite.Stdout, suite.Stderr = append(suite.Env, "DRIVER_URL="+drivers.URL), &output, &output
	if err := suite.Start(); err != nil {
		t.Fatal(err)
	}
	pid.Store(int64(suite.Process.Pid))
	err := suite.Wait()

	verdicts := map[string]verdict{}
	for _, file := range slices.Concat(lt.Must(filepath.Glob(results+"/*/checks.json"))(t), lt.Must(filepath.Glob(results+"/auth/*/checks.json"))(t)) {
		var checks []struct{ ID, Status, Description string }
		if err := json.Unmarshal(lt.Must(os.ReadFile(file))(t), &checks, json.MatchCaseInsensitiveNames(true)); err != nil {
			t.Fatal(err)
		}
		var v verdict
		for _, c := range checks {
			switch c.Status {
			case "SUCCESS":
				v.passed++
			case "FAILURE", "WARNING":
				v.failed = append(v.failed, c.Status+" "+c.ID+": "+c.Description)
			}
		}
		verdicts[timestamp.ReplaceAllString(strings.TrimPrefix(filepath.Dir(file), results+"/"), "")] = v
	}
	return verdicts, output.String(), err
}

// tally counts the scenarios that made checks and failed none, and their checks.
func tally(t *testing.T, verdicts map[string]verdict) (scenarios, checks int, failing []string) {
	for name, v := range verdicts {
		if len(v.failed) > 0 {
			failing = append(failing, name)
			t.Logf("%s:\n%s", name, strings.Join(v.failed, "\n"))
		} else if v.passed > 0 {
			scenarios, checks = scenarios+1, checks+v.passed
		}
	}
	slices.Sort(failing)
	return scenarios, checks, failing
}

var required = regexp.MustCompile(`(?m)^client:\n((?:\s+- .*\n)+)`)

func TestEveryScenarioThatARevisionRequiresPasses(t *testing.T) {
	for revision, want := range map[string]struct{ scenarios, checks int }{"2025-11-25": {18, 290}, "2026-07-28": {32, 440}} {
		t.Run(revision, func(t *testing.T) {
			all, output, err := conform(t, rehearse(t), "--requirements", revision)
			list := lt.Must(os.ReadFile(interop.Module(t, "@modelcontextprotocol/conformance/requirements/"+revision+".yaml")))(t)
			verdicts := map[string]verdict{}
			for name := range strings.FieldsSeq(strings.ReplaceAll(string(required.FindSubmatch(list)[1]), " - ", " ")) {
				verdicts[name] = all[name]
			}
			scenarios, checks, failing := tally(t, verdicts)
			t.Logf("%d of %d scenarios, with %d checks", scenarios, len(verdicts), checks)
			if err != nil || scenarios != want.scenarios || len(verdicts) != want.scenarios || checks < want.checks {
				t.Errorf("want %+v; failing: %v; the suite said %v:\n%s", want, failing, err, output[max(0, len(output)-5000):])
			}
		})
	}
}

func TestOfAllScenariosOnlyFourExtensionsFail(t *testing.T) {
	verdicts, _, _ := conform(t, rehearse(t), "--suite", "all")
	scenarios, checks, failing := tally(t, verdicts)
	t.Logf("%d scenarios pass, with %d checks", scenarios, checks)
	const unsupported = "[auth/dpop auth/dpop-nonce auth/enterprise-managed-authorization auth/wif-jwt-bearer]"
	if scenarios < 40 || checks < 520 || fmt.Sprint(failing) != unsupported {
		t.Errorf("%d scenarios pass, and these fail: %v", scenarios, failing)
	}
}
