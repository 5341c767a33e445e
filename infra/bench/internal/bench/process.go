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
)

// Liaison builds the command, and returns its path.
func Liaison(t testing.TB) string {
	return filepath.Join(lt.Must(lambdatest.Build(t.Context(), "./infra/liaison"))(t), "liaison")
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
