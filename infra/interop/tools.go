// Package interop finds and starts the outside programs that Liaison is tested
// against. The tests themselves are in the folders below, behind the build tag
// "interop". A missing tool fails a test: it never skips it.
package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Path joins names under the folder that .ci/tools fills.
func Path(names ...string) string {
	return filepath.Join(Root(), ".tools", filepath.Join(names...))
}

func searchPath() []string {
	own := []string{Path("env", "bin"), Path("bin"), Path("node_modules", ".bin")}
	return append(own, filepath.SplitList(os.Getenv("PATH"))...)
}

// Tool returns the path of a program: an installed one, else one on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, dir := range searchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	t.Fatalf("%s is not installed: see docs/development.md", name)
	return ""
}

// Module returns the path of a file of an npm package, such as
// "axe-core/axe.min.js".
func Module(t testing.TB, file string) string {
	t.Helper()
	path := Path("node_modules", file)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run .ci/tools", err)
	}
	return path
}

// Env is the environment for a tool. It has made-up AWS keys in place of the
// developer's own, and telemetry off, so that no test can reach an account.
func Env() []string {
	var env []string
	for _, entry := range os.Environ() {
		if !strings.HasPrefix(entry, "AWS_") {
			env = append(env, entry)
		}
	}
	return append(env,
		"PATH="+strings.Join(searchPath(), string(filepath.ListSeparator)),
		"AWS_REGION="+region, "AWS_DEFAULT_REGION="+region,
		"AWS_ACCESS_KEY_ID="+fakeKey, "AWS_SECRET_ACCESS_KEY="+fakeKey,
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true", "CDK_DISABLE_CLI_TELEMETRY=true", "DO_NOT_TRACK=1",
		"NO_PROXY=localhost,127.0.0.1",
	)
}

// Command prepares a tool to run in Env, until the test ends at the latest.
// Append to its Env for more.
func Command(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	if !filepath.IsAbs(name) {
		name = Tool(t, name)
	}
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Env = Env()
	return cmd
}

// Node prepares a script, which may be anywhere and import any package of
// package.json. Its servers listen on loopback, whatever they ask for.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := Command(t, "node", append([]string{script}, args...)...)
	cmd.Env = append(cmd.Env, `NODE_OPTIONS=--import "`+here("preload.mjs")+`"`)
	return cmd
}

func here(file string) string { return filepath.Join(Root(), "infra", "interop", file) }
