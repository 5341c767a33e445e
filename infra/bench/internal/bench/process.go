package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/liaison/liaison/infra/lambdatest"
	lt "github.com/liaison/liaison/infra/liaisontest"
	"github.com/liaison/liaison/infra/local"
	"github.com/liaison/liaison/shared/plumbing/action"
)

// Liaison builds the command, and returns its path.
func Liaison(t testing.TB) string {
	return filepath.Join(lt.Must(lambdatest.Build(t.Context(), "./infra/liaison"))(t), "liaison")
}

// Start runs `liaison serve` on a new data folder, trusting one origin.
func Start(t testing.TB, trusted string) (lt.Stage, *os.Process) {
	dir := t.TempDir()
	folder := lt.Must(local.Open(dir))(t)
	key := folder.Config(action.Env{}).Host
	if err := folder.Close(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), Liaison(t), "serve", "--data", dir, "--listen", "127.0.0.1:0", "--trust-origin", trusted)
	server := local.Endpoint{URL: Serve(t, cmd)}
	return lt.Stage{URL: server.URL, Host: func(workspace, user string) *lt.Client { return server.Client(key, workspace, user) }}, cmd.Process
}

var loopback = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// Serve starts a server whose first line holds its address, and returns that.
func Serve(t testing.TB, cmd *exec.Cmd) string {
	out := bufio.NewReader(lt.Must(cmd.StdoutPipe())(t))
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return loopback.FindString(lt.Must(out.ReadString('\n'))(t))
}

// PeakMiB is the most memory that a running process has held, or 0 where there is no /proc.
func PeakMiB(p *os.Process) (mib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
	_, _ = fmt.Sscanf(string(regexp.MustCompile(`VmHWM:.*`).Find(status)), "VmHWM: %d", &mib)
	return mib >> 10
}
