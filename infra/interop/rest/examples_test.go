//go:build interop

// Package rest_test checks API connections against real documents and a real server.
package rest_test

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/liaison/liaison/infra/interop"
	"github.com/liaison/liaison/shared/leaves/openapi"
	"github.com/liaison/liaison/shared/leaves/schema"
)

// examples lists ReadMe's documents in one format: "json" or "yaml".
func examples(t *testing.T, format string) []string {
	t.Helper()
	root := filepath.Dir(interop.Module(t, "@readme/oas-examples/package.json"))
	files, _ := filepath.Glob(filepath.Join(root, "[23].[01]", format, "*."+format))
	if len(files) < 50 {
		t.Fatalf("found only %d examples in %s", len(files), format)
	}
	return files
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func parse(t *testing.T, file string) *openapi.Document {
	t.Helper()
	doc, err := openapi.Parse(t.Context(), read(t, file), openapi.Options{Base: &url.URL{Scheme: "https", Host: "api.example"}})
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return doc
}

// countOperations counts a JSON document's operations without the code under test.
func countOperations(t *testing.T, data []byte) int {
	t.Helper()
	var doc struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &doc); err != nil {
		t.Fatal(err)
	}
	n := 0
	for _, item := range doc.Paths {
		for key := range item {
			if slices.Contains(strings.Fields("get head post put patch delete options trace"), key) {
				n++
			}
		}
	}
	return n
}

func TestEveryOperationOfTheExamplesIsReadOrNamed(t *testing.T) {
	for _, file := range append(examples(t, "json"), interop.Module(t, gitHub)) {
		doc := parse(t, file)
		accounted := len(doc.Operations)
		for _, s := range doc.Skipped {
			t.Logf("%s: %s: %s", filepath.Base(file), s.Name, s.Reason)
			if strings.HasPrefix(s.Reason, "This operation was left out") {
				accounted++
			}
			if strings.Contains(s.Reason, "not written as OpenAPI requires") {
				t.Errorf("%s is valid, but: %v", file, s)
			}
		}
		// Paths that are references add to the count.
		if want := countOperations(t, read(t, file)); accounted < want {
			t.Errorf("%s: %d of %d operations are accounted for", file, accounted, want)
		}
		for _, op := range doc.Operations {
			if !schema.Compile(json.RawMessage(op.InputSchema)).Enforced() {
				t.Errorf("%s: the schema of %s does not compile", file, op.Name)
			}
		}
	}
}

func TestTheExamplesHaveTheSameOperationsInYAML(t *testing.T) {
	routes := func(file string) []string {
		var all []string
		for _, op := range parse(t, file).Operations {
			all = append(all, op.Method+" "+op.Path+" "+op.Name)
		}
		return slices.Sorted(slices.Values(all))
	}
	for _, file := range examples(t, "yaml") {
		if strings.HasSuffix(file, "3.1/yaml/parameters-style.yaml") {
			parse(t, file) // the package's two copies of it list different operations
			continue
		}
		twin := strings.NewReplacer("/yaml/", "/json/", ".yaml", ".json").Replace(file)
		if got, want := routes(file), routes(twin); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", file, got, want)
		}
	}
}

const gitHub = "@octokit/openapi/generated/api.github.com.json"
