package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	lt "github.com/liaison/liaison/infra/liaisontest"
)

// asCommand makes the test binary act as the command, so that each test runs a
// real process with an environment of its own.
const asCommand = "LIAISON_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// shell is an environment to run the command in.
type shell struct {
	t     *testing.T
	env   []string
	stdin string
}

func (s shell) with(env ...string) shell {
	s.env = append(s.env[:len(s.env):len(s.env)], env...)
	return s
}

func (s shell) typing(text string) shell {
	s.stdin = text
	return s
}

func (s shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), lt.Must(os.Executable())(s.t), args...)
	cmd.Env = append([]string{asCommand + "=1", "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0", "HOME=" + os.DevNull}, s.env...)
	cmd.Stdin = strings.NewReader(s.stdin)
	return cmd
}

// run returns all that the command printed. It must exit with the given code.
func (s shell) run(code int, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("liaison %s: %v, want exit code %d:\n%s", strings.Join(args, " "), err, code, out)
	}
	return string(out)
}

// server is a running liaison serve.
type server struct {
	*exec.Cmd
	url, dir string
	out      *bufio.Reader
	log      bytes.Buffer
}

var address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func serve(t *testing.T, dir string, args ...string) *server {
	t.Helper()
	s := &server{Cmd: shell{t: t}.command(append([]string{"serve", "--data", dir, "--listen", "127.0.0.1:0"}, args...)...), dir: dir}
	s.out, s.Stderr = bufio.NewReader(lt.Must(s.StdoutPipe())(t)), &s.log
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.kill)
	first, _ := s.out.ReadString('\n')
	if s.url = address.FindString(first); s.url == "" {
		s.kill()
		t.Fatalf("the server did not start: %s%s", first, &s.log)
	}
	return s
}

func (s *server) kill() {
	_ = s.Process.Kill() // it may have ended
	_ = s.Wait()
}

// sourcing is a shell that has read host.env or chief.env, and acts as ana.
func (s *server) sourcing(t *testing.T, file string) shell {
	text := string(lt.Must(os.ReadFile(filepath.Join(s.dir, file)))(t))
	return shell{t: t, env: strings.Fields(strings.ReplaceAll(text, "export ", ""))}.with("LIAISON_WORKSPACE=acme", "LIAISON_USER=ana")
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
