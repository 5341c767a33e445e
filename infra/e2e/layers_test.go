package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	lt "github.com/liaison/liaison/infra/liaisontest"
)

const module = "github.com/liaison/liaison/"

// listed maps each package under a folder to a field of go list.
func listed(t *testing.T, folder, field string) map[string][]string {
	packages := map[string][]string{}
	out := lt.Must(exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+folder+"/...").Output())(t)
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		names := strings.Fields(line)
		packages[names[0]] = names[1:]
	}
	return packages
}

func TestImportsPointDownTheLayers(t *testing.T) {
	t.Parallel()
	layers := []string{"infra", "shared/runtime", "shared/handlers", "shared/plumbing", "shared/records", "shared/leaves", "shared/chief", "shared/client", "shared/api"}
	depth := func(name string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(name, layer) })
	}
	packages := listed(t, "shared", "Imports")
	for name, imports := range packages {
		for _, imported := range imports {
			if d := depth(imported); d >= 0 && d < depth(name) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	equal(t, "shared/api has more than the standard library", strings.Contains(strings.Join(packages["shared/api"], " "), "."), false)
}

// Each of these libraries adds milliseconds to a cold start.
func TestHeavyLibrariesAreOnlyInTheFunctionsThatUseThem(t *testing.T) {
	t.Parallel()
	functions := listed(t, "functions", "Deps")
	const connecting = "add-connection check-tools delete-credential import-openapi put-credential reconnect refresh-tools set-access-rules update-api"
	for library, want := range map[string]string{
		"github.com/mark3labs/mcp-go/mcp":         connecting + " call mcp run-approval",
		"github.com/getkin/kin-openapi/openapi3":  connecting,
		"github.com/aws/aws-sdk-go-v2/service/s3": "export-audit seal-audit",
		"github.com/cockroachdb/pebble/v2":        "",
	} {
		var users []string
		for name, deps := range functions {
			if slices.Contains(deps, library) {
				users = append(users, strings.TrimPrefix(name, "functions/"))
			}
		}
		slices.Sort(users)
		equal(t, library, strings.Join(users, " "), strings.Join(slices.Sorted(strings.FieldsSeq(want)), " "))
	}
}
