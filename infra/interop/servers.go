package interop

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

const (
	region  = "us-east-1"
	fakeKey = "testing"
	// startTimeout allows for moto, which is slow to load on a busy machine.
	startTimeout = 2 * time.Minute
	// shownOutput is how much of a server's output a failed test prints.
	shownOutput = 8 << 10
)

// FreePort returns a loopback port that nothing is listening on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// Serve starts a command made by Command or Node, waits until it listens on
// port, and returns "http://127.0.0.1:port". The server and its children end
// with the test, which prints the end of their output if it failed.
func Serve(t testing.TB, cmd *exec.Cmd, port string) string {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithCancelCause(context.Background())
	go func() { exited(cmd.Wait()) }()
	t.Cleanup(func() {
		<-running.Done()
		if text, err := os.ReadFile(output.Name()); err == nil && t.Failed() {
			t.Logf("%s:\n%s", cmd, text[max(0, len(text)-shownOutput):])
		}
	})

	address := net.JoinHostPort("127.0.0.1", port)
	starting, cancel := context.WithTimeout(running, startTimeout)
	defer cancel()
	for ; starting.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(starting, "tcp", address); err == nil {
			conn.Close()
			return "http://" + address
		}
	}
	t.Fatalf("%s did not listen on %s: %v", cmd, address, context.Cause(starting))
	return ""
}

// Moto starts moto, with extra NAME=value settings, and returns its endpoint.
// It covers most of AWS, but is not atomic under concurrent requests.
func Moto(t testing.TB, env ...string) string {
	t.Helper()
	port := FreePort(t)
	cmd := Command(t, "python", here("serve_moto.py"), port)
	cmd.Env = append(cmd.Env, env...)
	return Serve(t, cmd, port)
}

// Dynalite starts dynalite and returns its endpoint. It covers only DynamoDB,
// and is atomic, so races are tested on it.
func Dynalite(t testing.TB) string {
	t.Helper()
	port := FreePort(t)
	return Serve(t, Node(t, Module(t, "dynalite/cli.js"), "--port", port, "--createTableMs", "0"), port)
}

// AWS configures the SDK's clients for an endpoint from Moto or Dynalite.
func AWS(endpoint string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(fakeKey, fakeKey, ""),
	}
}

// ProviderSecret is the secret of both clients of a Provider: "console", which
// signs people in, and "machine", which has client credentials.
const ProviderSecret = "MARKER-client-secret" //nolint:gosec // a test's

// Provider starts oidc-provider on a port, and returns its issuer.
func Provider(t testing.TB, port, redirectURI string) string {
	t.Helper()
	cmd := Node(t, here("provider.mjs"))
	cmd.Env = append(cmd.Env, "PORT="+port, "REDIRECT_URI="+redirectURI)
	return Serve(t, cmd, port)
}
